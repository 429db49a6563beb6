#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <string_view>

namespace voxgray {

/// Throws InputError, with the system's reason, if the file cannot be read.
std::ifstream open_file(const std::filesystem::path& path);

/// Throws InputError as open_file does, and for a file of more than `max_bytes`.
std::string read_text(const std::filesystem::path& path, std::size_t max_bytes);

/// Throws RunFault unless all of the text was written.
void write_text(const std::filesystem::path& path, std::string_view text);

/// Throws RunFault unless all that was sent to the file was written.
void close_file(std::ofstream& file, const std::filesystem::path& path);

/// Waits until a file is on the disk. Throws RunFault: network and full disks may report a failure only now.
void sync_file(const std::filesystem::path& path);

/// A hidden folder for files that are renamed into `parent` once complete. It goes with all it still holds.
class StagingFolder {
 public:
  /// Throws InputError if `parent` cannot be written to.
  explicit StagingFolder(const std::filesystem::path& parent, std::string_view prefix = ".voxgray-partial-");
  ~StagingFolder();
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Throws InputError if something is there, unless it is a file and `overwrite` is set, or if the folder
/// cannot be written to.
void check_output_file(const std::filesystem::path& path, bool overwrite);

/// Lets `write` make a file of the same name in a staging folder, then puts it in place. Throws as
/// check_output_file does.
void publish_file(const std::filesystem::path& path, bool overwrite,
                  const std::function<void(const std::filesystem::path& staged)>& write);

}  // namespace voxgray
