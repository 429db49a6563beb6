#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace voxgray {

inline constexpr std::string_view kRunRecordName = "run.json";
inline constexpr std::string_view kReportName = "report.html";
inline constexpr std::string_view kTallyName = "tally.bin";            // of a result
inline constexpr std::string_view kCheckpointName = "checkpoint.bin";  // of an unfinished run

std::string dose_file_name(std::string_view format);
std::string uncertainty_file_name(std::string_view format);

/// Every name that a file of a run can have, run.json last.
std::vector<std::string> result_names();

/// The folder of a run's results, held against other runs. A folder with a run.json holds a whole result.
class OutputFolder {
 public:
  /// Makes the folder. Throws InputError if it cannot take `bytes`, if another run holds it, or if it has a
  /// result and `overwrite` is not set. The last of `names` marks a whole result.
  OutputFolder(std::filesystem::path path, bool overwrite, std::uintmax_t bytes,
               std::vector<std::string> names = result_names());
  /// Removes the folder if this object made it and it is still empty.
  ~OutputFolder();
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;

  /// Lets `write` fill a staging folder, run.json included, then puts its files in place of all the files of
  /// an earlier result. If `write` throws, the earlier result stays.
  void publish(const std::function<void(const std::filesystem::path& staging)>& write) const;

  /// Lets `write` make one file, then puts it in place. If `write` throws, an earlier file stays.
  void replace(std::string_view name, const std::function<void(const std::filesystem::path&)>& write) const;

 private:
  void claim(bool overwrite, std::uintmax_t bytes);
  void remove_leftovers() const;
  void release() noexcept;

  std::filesystem::path path_;
  std::vector<std::string> names_;
  bool created_ = false;
  int lock_ = -1;
};

}  // namespace voxgray
