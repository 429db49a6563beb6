#include "results/folder/output_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "core/errors.hpp"
#include "core/interruption.hpp"
#include "core/parallel.hpp"
#include "core/phases.hpp"
#include "formats/files/files.hpp"
#include "formats/files/input_files.hpp"
#include "results/folder/output_file.hpp"

namespace voxgray {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view kStagingPrefix = ".voxgray-staging-";

/// Keeps files alive while they are replaced or removed, and then lets go of them side by side. The system
/// frees a file when nothing refers to it, which takes a while for a large one.
class HeldFiles {
 public:
  HeldFiles(const fs::path& folder, const std::vector<std::string>& names) {
    for (const std::string& name : names)
      descriptors_.push_back(::open((folder / name).c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  }
  ~HeldFiles() { std::ranges::for_each(descriptors_, let_go); }
  HeldFiles(const HeldFiles&) = delete;
  HeldFiles& operator=(const HeldFiles&) = delete;

  void let_go_of_all() {
    const InterruptionScope too_late([] {});  // the result is in place
    for_each_in_parallel(descriptors_.size(), [&](std::size_t i) { let_go(descriptors_[i]); });
  }

 private:
  static void let_go(int& descriptor) {
    if (descriptor >= 0) ::close(std::exchange(descriptor, -1));
  }

  std::vector<int> descriptors_;
};

}  // namespace

OutputFolder::OutputFolder(fs::path path, bool overwrite, std::uintmax_t bytes,
                           std::vector<std::string> names, Earlier earlier)
    : path_(std::move(path)), names_(std::move(names)), overwrite_(overwrite), earlier_(earlier) {
  try {
    claim(bytes);
  } catch (...) {
    release();
    throw;
  }
}

OutputFolder::~OutputFolder() {
  release();
}

void OutputFolder::claim(std::uintmax_t bytes) {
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
  if (const std::vector<std::string> earlier = files_to_replace(); !earlier.empty() && !overwrite_) {
    const bool resumable = earlier.front() == kTallyName || earlier.front() == kCheckpointName;
    throw InputError(fmt::format("{} exists; choose another folder, or give `overwrite`{}",
                                 (path_ / earlier.front()).string(),
                                 resumable ? " or, to go on with that run, `resume`" : ""));
  }
  require_disk_space(path_, bytes);
}

std::vector<std::string> OutputFolder::files_to_replace() const {
  std::vector<std::string> earlier;
  if (earlier_ == Earlier::kRun) earlier = files_of_run(path_);
  for (const std::string& name : names_) {
    const fs::path file = path_ / name;
    if (!fs::exists(fs::symlink_status(file)) || std::ranges::count(earlier, name) > 0) continue;
    earlier.push_back(name);
    if (earlier_ == Earlier::kSameNames || fs::is_directory(file)) continue;
    refuse_input_as_output(file);
    throw InputError(
        fmt::format("{} exists, and no run's record lists it, so not even `overwrite` replaces it; move it "
                    "away, or choose another folder",
                    file.string()));
  }
  for (const std::string& name : earlier) {
    const fs::path file = path_ / name;
    if (fs::is_directory(file))
      throw InputError(fmt::format("{} is a folder, where a result must go", file.string()));
    refuse_input_as_output(file);
  }
  return earlier;
}

/// Removes the staging folders of runs that were killed while they wrote. Only the lock's holder may.
void OutputFolder::remove_leftovers() const {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, ignored)) {
    if (entry.path().filename().string().starts_with(kStagingPrefix)) fs::remove_all(entry.path(), ignored);
  }
}

void OutputFolder::replace(std::string_view name, const std::function<void(const fs::path&)>& write) const {
  const StagingFolder staging(path_, kStagingPrefix);
  staging.fill([&] {
    write(staging.path() / name);
    sync_file(staging.path() / name);
  });
  fs::rename(staging.path() / name, path_ / name);
}

void OutputFolder::release() noexcept {
  if (created_) ::rmdir(path_.c_str());  // fails, as it should, once there are results
  if (lock_ >= 0) ::close(lock_);
}

void OutputFolder::publish(const std::function<void(const fs::path&)>& write) const {
  const Phase phase("Writing the results");
  const StagingFolder staging(path_, kStagingPrefix);
  std::vector<std::string> written = names_;
  staging.fill([&] {
    write(staging.path());
    std::erase_if(written, [&](const std::string& name) { return !fs::exists(staging.path() / name); });
    for_each_in_parallel(written.size(), [&](std::size_t i) { sync_file(staging.path() / written[i]); });
  });

  // Looked at again, as a file may have come during a long run.
  const std::vector<std::string> earlier = files_to_replace();
  if (earlier_ == Earlier::kRun) {
    // If the process is killed from here on, the next run still knows which files are a run's.
    replace(kReplacementListName, [&](const fs::path& list) {
      write_text(list, fmt::format("{}\n{}\n", fmt::join(earlier, "\n"), fmt::join(written, "\n")));
    });
  }
  HeldFiles replaced(path_, earlier);
  // The record goes first and comes last, so it never stands beside another run's volumes.
  const std::string& record = names_.back();
  fs::remove(path_ / record);
  for (const std::string& name : written) {
    if (name != record) fs::rename(staging.path() / name, path_ / name);
  }
  for (const std::string& name : earlier) {
    if (std::ranges::count(written, name) == 0) fs::remove(path_ / name);
  }
  if (std::ranges::count(written, record) > 0) fs::rename(staging.path() / record, path_ / record);
  if (earlier_ == Earlier::kRun) fs::remove(path_ / kReplacementListName);
  replaced.let_go_of_all();
}

}  // namespace voxgray
