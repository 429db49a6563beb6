#include "io/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "core/errors.hpp"

namespace voxgray {
namespace {

std::string failure(const std::filesystem::path& path, std::string_view what, int error) {
  return fmt::format("{}: {}: {}", path.string(), what, std::generic_category().message(error));
}

/// Through a link, not over it.
std::filesystem::path free_target(const std::filesystem::path& path, bool overwrite) {
  namespace fs = std::filesystem;
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::current_path() / path, error);
  if (error) throw InputError(failure(path, "cannot be written", error.value()));
  const fs::file_status status = fs::symlink_status(target, error);
  if (fs::exists(status) && !fs::is_regular_file(status))
    throw InputError(fmt::format("{} exists and is not a file; choose another name", path.string()));
  if (fs::exists(status) && !overwrite)
    throw InputError(fmt::format("{} exists; choose another name, or give --overwrite", path.string()));
  return target;
}

}  // namespace

std::ifstream open_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  file.peek();  // a folder opens, and fails only when read
  if (!file.is_open() || file.bad()) throw InputError(failure(path, "cannot be read", errno));
  return file;
}

std::string read_text(const std::filesystem::path& path, std::size_t max_bytes) {
  std::ifstream file = open_file(path);
  std::string text;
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
  if (::mkdtemp(name.data()) == nullptr)
    throw InputError(failure(parent, "cannot write to this folder", errno));
  path_ = name;
}

StagingFolder::~StagingFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void check_output_file(const std::filesystem::path& path, bool overwrite) {
  const StagingFolder probe(free_target(path, overwrite).parent_path());
}

void publish_file(const std::filesystem::path& path, bool overwrite,
                  const std::function<void(const std::filesystem::path&)>& write) {
  const StagingFolder staging(free_target(path, overwrite).parent_path());
  const std::filesystem::path staged = staging.path() / path.filename();
  write(staged);
  sync_file(staged);
  std::filesystem::rename(staged, free_target(path, overwrite));  // a file may have come meanwhile
}

}  // namespace voxgray
