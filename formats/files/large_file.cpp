#include "formats/files/large_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "core/errors.hpp"

namespace voxgray {

LargeFile::LargeFile(std::filesystem::path path)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail();
}

LargeFile::~LargeFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void LargeFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail();
    bytes.remove_prefix(static_cast<std::size_t>(count));
    written_ += static_cast<std::size_t>(count);
  }
  // Whole stretches only, so that no page is written to again while the disk has it.
  constexpr std::size_t kStretch = std::size_t{4} << 20;
  const std::size_t length = (written_ - sent_) / kStretch * kStretch;
  if (length == 0) return;
  // This waits for nothing, and leaves a failure of the disk for sync_file to report.
  ::sync_file_range(descriptor_, static_cast<off_t>(sent_), static_cast<off_t>(length),
                    SYNC_FILE_RANGE_WRITE);
  sent_ += length;
}

void LargeFile::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) fail();
}

void LargeFile::fail() const {
  const std::string reason = std::generic_category().message(errno);
  throw RunFault(fmt::format("{}: cannot be written: {}", path_.string(), reason));
}

}  // namespace voxgray
