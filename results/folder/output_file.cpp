#include "results/folder/output_file.hpp"
#include <fmt/format.h>

#include <algorithm>
#include <system_error>

#include "core/errors.hpp"
#include "core/phases.hpp"
#include "formats/files/files.hpp"
#include "formats/files/input_files.hpp"
#include "results/folder/run_files.hpp"

namespace voxgray {
namespace {

namespace fs = std::filesystem;

/// Where the file of `path` will be: a symbolic link is followed, not replaced. Throws InputError if what is
/// there now must stay.
fs::path free_target(const fs::path& path, bool overwrite) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::current_path() / path, error);
  if (error) throw InputError(fmt::format("{}: cannot be written: {}", path.string(), error.message()));
  const fs::file_status status = fs::symlink_status(target, error);
  if (!fs::exists(status)) return target;
  if (!fs::is_regular_file(status))
    throw InputError(fmt::format("{} exists and is not a file; choose another name", path.string()));
  refuse_input_as_output(path);
  // The run's record would vouch for the new file.
  if (std::ranges::count(files_of_run(target.parent_path()), target.filename().string()) > 0)
    throw InputError(fmt::format("{} is a file of a run's result; choose another name", path.string()));
  if (!overwrite)
    throw InputError(fmt::format("{} exists; choose another name, or give `overwrite`", path.string()));
  return target;
}

}  // namespace

void check_output_file(const fs::path& path, bool overwrite) {
  const StagingFolder probe(free_target(path, overwrite).parent_path());
}

void require_disk_space(const fs::path& folder, std::uintmax_t bytes) {
  std::error_code error;
  const std::uintmax_t available = fs::space(folder, error).available;
  if (error || available >= bytes) return;
  throw InputError(fmt::format("{}: the results need {} MiB, and {} MiB are free", folder.string(),
                               (bytes >> 20) + 1, available >> 20));
}

void PendingFiles::add(const fs::path& path, bool overwrite,
                       const std::function<void(const fs::path&)>& write) {
  const Phase phase("Writing the results");
  const fs::path target = free_target(path, overwrite);
  if (std::ranges::count(files_, target, &File::target) > 0)
    throw InputError(fmt::format("{} is named for two outputs; give each a name of its own", path.string()));
  auto staging = std::make_unique<StagingFolder>(target.parent_path());
  const fs::path staged = staging->path() / path.filename();
  staging->fill([&] {
    write(staged);
    sync_file(staged);
  });
  files_.push_back({path, target, overwrite, std::move(staging)});
}

void PendingFiles::publish() {
  for (File& file : files_)
    file.target = free_target(file.path, file.overwrite);  // one may have come meanwhile
  for (const File& file : files_) fs::rename(file.staging->path() / file.path.filename(), file.target);
  files_.clear();
}

void publish_file(const fs::path& path, bool overwrite, const std::function<void(const fs::path&)>& write) {
  PendingFiles files;
  files.add(path, overwrite, write);
  files.publish();
}

}  // namespace voxgray
