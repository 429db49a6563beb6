#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

namespace voxgray {

/// Writes a new file from start to end, and has the disk begin on each stretch at once. The disk then works
/// while the rest is made, and sync_file has little left to wait for. Every function throws RunFault, with
/// the system's reason.
class LargeFile {
 public:
  explicit LargeFile(std::filesystem::path path);
  ~LargeFile();
  LargeFile(const LargeFile&) = delete;
  LargeFile& operator=(const LargeFile&) = delete;

  void write(std::string_view bytes);

  /// The file is whole only if this returns.
  void close();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  int descriptor_;
  std::size_t written_ = 0;  // bytes
  std::size_t sent_ = 0;     // of those, the ones that the disk has been told of
};

}  // namespace voxgray
