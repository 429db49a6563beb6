#include "formats/files/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "formats/files/input_files.hpp"

namespace voxgray {
namespace {

std::string failure(const std::filesystem::path& path, std::string_view what, int error) {
  return fmt::format("{}: {}: {}", path.string(), what, std::generic_category().message(error));
}

}  // namespace

std::ifstream open_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  file.peek();  // a folder opens, and fails only when read
  if (!file.is_open() || file.bad()) throw InputError(failure(path, "cannot be read", errno));
  note_input(path);
  return file;
}

std::string read_text(const std::filesystem::path& path, std::size_t max_bytes) {
  std::ifstream file = open_file(path);
  std::string text;
  std::error_code unknown;  // as for a pipe
  if (const std::uintmax_t size = std::filesystem::file_size(path, unknown); !unknown && size <= max_bytes)
    text.reserve(size);
  std::array<char, 1 << 16> block{};
  while (file.read(block.data(), block.size()).gcount() > 0) {
    text.append(block.data(), static_cast<std::size_t>(file.gcount()));
    if (text.size() > max_bytes) {
      throw InputError(
          fmt::format("{}: the file is larger than the limit of {} MiB", path.string(), max_bytes >> 20));
    }
  }
  if (file.bad()) throw InputError(failure(path, "cannot be read", errno));
  return text;
}

void write_text(const std::filesystem::path& path, std::string_view text) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  close_file(file, path);
}

void close_file(std::ofstream& file, const std::filesystem::path& path) {
  file.close();
  if (!file) throw RunFault(failure(path, "cannot be written", errno));
}

void sync_file(const std::filesystem::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = descriptor < 0 || ::fsync(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) ::close(descriptor);
  if (error != 0) throw RunFault(failure(path, "cannot be written", error));
}

StagingFolder::StagingFolder(const std::filesystem::path& parent, std::string_view prefix) {
  std::string name = (parent / prefix).string().append("XXXXXX");
  if (::mkdtemp(name.data()) == nullptr) {
    if (errno == ENOSPC || errno == EDQUOT) throw RunFault(failure(parent, "cannot be written", errno));
    throw InputError(failure(parent, "cannot write to this folder", errno));
  }
  path_ = name;
}

StagingFolder::~StagingFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void StagingFolder::fill(const std::function<void()>& write) const {
  try {
    write();
  } catch (const RunFault& fault) {
    std::string message = fault.what();
    const std::string hidden = path_.filename().string() + '/';
    if (const std::size_t at = message.find(hidden); at != std::string::npos)
      message.erase(at, hidden.size());
    throw RunFault(message);
  }
}

}  // namespace voxgray
