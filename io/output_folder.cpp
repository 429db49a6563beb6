#include "io/output_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <system_error>
#include <utility>

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "io/ct/phantom_maps.hpp"
#include "io/files.hpp"
#include "io/rt/run_volumes.hpp"
#include "io/structures/dvh_tables.hpp"

namespace voxgray {

namespace fs = std::filesystem;

constexpr std::string_view kStagingPrefix = ".voxgray-staging-";

std::vector<std::string> result_names() {
  // The order is that of publishing. At every moment of it, the tally or the checkpoint can be resumed.
  std::vector<std::string> names{std::string(kTallyName), std::string(kCheckpointName)};
  for (const std::string_view format : kRunFormats)
    std::ranges::move(run_volume_names(format), std::back_inserter(names));
  names.insert(names.end(), kPhantomMapNames.begin(), kPhantomMapNames.end());
  names.insert(names.end(), kDvhFileNames.begin(), kDvhFileNames.end());
  names.emplace_back(kReportName);
  names.emplace_back(kRunRecordName);
  return names;
}

std::string dose_file_name(std::string_view format) {
  return fmt::format("dose.{}", format);
}

std::string uncertainty_file_name(std::string_view format) {
  return fmt::format("uncertainty.{}", format);
}

OutputFolder::OutputFolder(fs::path path, bool overwrite, std::uintmax_t bytes,
                           std::vector<std::string> names)
    : path_(std::move(path)), names_(std::move(names)) {
  try {
    claim(overwrite, bytes);
  } catch (...) {
    release();
    throw;
  }
}

OutputFolder::~OutputFolder() {
  release();
}

void OutputFolder::claim(bool overwrite, std::uintmax_t bytes) {
  std::error_code error;
  created_ = fs::create_directories(path_, error);
  if (error)
    throw InputError(fmt::format("{}: cannot make this folder: {}", path_.string(), error.message()));

  // The lock ends with the process. Some network file systems have none, which must not stop a run.
  lock_ = ::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock_ >= 0 && ::flock(lock_, LOCK_EX | LOCK_NB) == 0) {
    remove_leftovers();
  } else if (errno == EWOULDBLOCK) {
    created_ = false;
    throw InputError(
        fmt::format("{}: another run is writing to this folder; choose another", path_.string()));
  }

  const StagingFolder probe(path_, kStagingPrefix);
  for (const std::string& name : names_) {
    const fs::path file = path_ / name;
    const fs::file_status status = fs::symlink_status(file);
    if (fs::is_directory(status))
      throw InputError(fmt::format("{} is a folder, where a result must go", file.string()));
    if (fs::exists(status) && !overwrite) {
      const bool resumable = name == kTallyName || name == kCheckpointName;
      throw InputError(fmt::format("{} exists; choose another folder, or give --overwrite{}", file.string(),
                                   resumable ? " or, to go on with that run, --resume" : ""));
    }
  }
  const std::uintmax_t available = fs::space(path_, error).available;
  if (!error && available < bytes) {
    throw InputError(fmt::format("{}: the results need {} MiB, and {} MiB are free", path_.string(),
                                 (bytes >> 20) + 1, available >> 20));
  }
}

/// Of a run that was killed while it wrote.
void OutputFolder::remove_leftovers() const {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, ignored)) {
    if (entry.path().filename().string().starts_with(kStagingPrefix)) fs::remove_all(entry.path(), ignored);
  }
}

void OutputFolder::replace(std::string_view name, const std::function<void(const fs::path&)>& write) const {
  const StagingFolder staging(path_, kStagingPrefix);
  write(staging.path() / name);
  sync_file(staging.path() / name);
  fs::rename(staging.path() / name, path_ / name);
}

void OutputFolder::release() noexcept {
  if (created_) ::rmdir(path_.c_str());  // fails, as it should, once there are results
  if (lock_ >= 0) ::close(lock_);
}

void OutputFolder::publish(const std::function<void(const fs::path&)>& write) const {
  const StagingFolder staging(path_, kStagingPrefix);
  write(staging.path());
  std::vector<fs::path> files(fs::directory_iterator(staging.path()), {});
  for_each_in_parallel(files.size(), [&](std::size_t i) { sync_file(files[i]); });

  // The record goes first and comes last, so it never stands beside another run's volumes.
  fs::remove(path_ / names_.back());
  for (const std::string& name : names_) {
    if (std::ranges::count(files, staging.path() / name) > 0) {
      fs::rename(staging.path() / name, path_ / name);
    } else {
      fs::remove(path_ / name);
    }
  }
}

}  // namespace voxgray
