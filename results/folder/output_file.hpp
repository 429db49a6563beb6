#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "formats/files/files.hpp"

/// Outputs that are single files.
namespace voxgray {

/// Throws InputError if the folder cannot be written to, or if something is there. With `overwrite`, a file
/// may be there, unless it is an input that has been read, or belongs to a run's result.
void check_output_file(const std::filesystem::path& path, bool overwrite);

/// Throws InputError if the folder's disk is known to have less room.
void require_disk_space(const std::filesystem::path& folder, std::uintmax_t bytes);

/// The files of one command, which appear together or not at all.
class PendingFiles {
 public:
  /// Lets `write` make a file of the same name in a staging folder. Throws as check_output_file does, and for
  /// a path that was added before.
  void add(const std::filesystem::path& path, bool overwrite,
           const std::function<void(const std::filesystem::path& staged)>& write);

  /// Flushes the standard output, and then puts the files in place. So a command prints before it calls this.
  void publish();

 private:
  struct File {
    std::filesystem::path path, target;
    bool overwrite;
    std::unique_ptr<StagingFolder> staging;
  };

  std::vector<File> files_;
};

/// PendingFiles, for one file.
void publish_file(const std::filesystem::path& path, bool overwrite,
                  const std::function<void(const std::filesystem::path& staged)>& write);

}  // namespace voxgray
