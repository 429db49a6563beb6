#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <tuple>
#include <vector>

/// Keeps track of the files that a command has read. No output may replace one, and no report may name one.
///
/// A command opens an InputScope on its thread. open_file notes each file in that scope, so a new reader is
/// guarded without a line of its own. The exception is a reader that opens files on other threads: it notes
/// them itself, before it hands out the work. Commands on different threads do not see each other's files.
namespace voxgray {

/// The files that were read, each with the path under which it was. A file is known by its device and inode,
/// and so under every link to it and every spelling of its path. The time of its last change (s, ns) is a
/// part of that, because a new file may get the inode of one that was deleted.
using InputFiles =
    std::map<std::tuple<std::uint64_t, std::uint64_t, std::int64_t, std::int64_t>, std::string>;

/// While one lives, the functions below work on its list, for the thread that made it. A scope hides any
/// outer one. What outlives a command, such as a result in memory, keeps a copy of the list, and begins its
/// next scope with that.
class InputScope {
 public:
  explicit InputScope(InputFiles read_earlier = {});
  ~InputScope();
  InputScope(const InputScope&) = delete;
  InputScope& operator=(const InputScope&) = delete;

  [[nodiscard]] const InputFiles& files() const { return files_; }

 private:
  mutable InputFiles files_;  // grows as files are read, also in a scope that is const
  InputFiles* outer_;
};

/// A scope whose list is thrown away. It is for files that are only looked at: those that a search through a
/// folder passes over, or an earlier output that is about to be replaced.
class Glance {
  InputScope scope_;
};

/// For a file that is read without open_file, later, or on another thread. A missing file is passed over.
void note_input(const std::filesystem::path& path);

/// The list of this thread's scope, for a scope on another thread.
InputFiles noted_inputs();

/// As they were spelt when they were read.
std::vector<std::string> noted_input_paths();

/// Throws InputError if `output` is a file that was noted.
void refuse_input_as_output(const std::filesystem::path& output);

}  // namespace voxgray
