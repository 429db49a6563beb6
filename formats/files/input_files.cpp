#include "formats/files/input_files.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <optional>
#include <utility>

#include "core/errors.hpp"

namespace voxgray {
namespace {

thread_local InputFiles* current_files = nullptr;  // of this thread's innermost scope

std::optional<InputFiles::key_type> identity_of(const std::filesystem::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return InputFiles::key_type{status.st_dev, status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

}  // namespace

InputScope::InputScope(InputFiles read_earlier)
    : files_(std::move(read_earlier)), outer_(std::exchange(current_files, &files_)) {}

InputScope::~InputScope() {
  current_files = outer_;
}

void note_input(const std::filesystem::path& path) {
  if (current_files == nullptr) return;
  if (const auto identity = identity_of(path)) current_files->emplace(*identity, path.string());
}

InputFiles noted_inputs() {
  return current_files != nullptr ? *current_files : InputFiles();
}

std::vector<std::string> noted_input_paths() {
  std::vector<std::string> paths;
  if (current_files == nullptr) return paths;
  for (const auto& [identity, path] : *current_files) paths.push_back(path);
  return paths;
}

void refuse_input_as_output(const std::filesystem::path& output) {
  const auto identity = identity_of(output);
  if (current_files == nullptr || !identity || !current_files->contains(*identity)) return;
  const std::string& read_as = current_files->at(*identity);
  throw InputError(fmt::format("{} is an input of this command{}, and is never replaced; write elsewhere",
                               output.string(), read_as == output.string() ? "" : ", as " + read_as));
}

}  // namespace voxgray
