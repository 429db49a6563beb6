#pragma once

#include <filesystem>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "results/checkpoint/checkpoint.hpp"
#include "results/folder/output_folder.hpp"
#include "results/run/outcome.hpp"
#include "results/run/run_record.hpp"

/// The folder that a run or a merge writes: its checkpoints while it goes on, and its result at the end.
namespace voxgray {

/// Which files a result has, beside run.json and the tables of its structures.
struct OutputOptions {
  std::vector<std::string> formats{"nrrd"};  // of the dose and its uncertainty; see kRunFormats
  std::optional<int> dicom_bits{};           // 16 or 32, which is the default
  bool maps = false;                         // of the density and the material
  bool report = true;
  bool checkpoint = true;  // tally.bin, and checkpoint.bin while the run goes on
  bool overwrite = false;

  [[nodiscard]] bool has_rtdose() const;
};

/// The options with each format named once. Throws InputError for an unknown format or number of bits. Call
/// it before any work, so that a mistake does not wait until after the transport.
OutputOptions checked(OutputOptions options);

/// The options for resuming the run in a folder. A resumed run writes again whatever its earlier result has,
/// since a file left out would be lost, so this adds those formats, their DICOM bits and the maps.
OutputOptions with_earlier_outputs(OutputOptions options, const std::filesystem::path& folder);

struct Publication {
  WrittenFiles files;
  /// The run was resumed only to find its result, with all the files asked for, and left them as they were.
  bool unchanged = false;
};

class RunFolder {
 public:
  /// Called when all files are written and none is yet in place. If it throws, nothing is published. A front
  /// prints and flushes here, so that a summary that cannot be printed leaves no result behind.
  using BeforePublishing = std::function<void(const Publication&)>;

  /// Holds the folder for a result of the described problem. Throws InputError as `checked` and OutputFolder
  /// do, and if an RTDOSE is asked for and the description lacks the patient's identity.
  RunFolder(std::filesystem::path path, OutputOptions options, Description description);

  /// Writes or replaces checkpoint.bin. Throws RunFault.
  void save_checkpoint(const RunState& state);

  /// Puts the files of an outcome of that problem in place of the earlier result, all of them or none. Throws
  /// RunFault, and InputError if a file has come in the way.
  Publication publish(const Outcome& outcome, const BeforePublishing& before_publishing = {});

 private:
  [[nodiscard]] bool holds_already(const Outcome& outcome, const WrittenFiles& files) const;

  std::filesystem::path path_;
  OutputOptions options_;
  Description description_;
  OutputFolder folder_;
  /// It compresses the phantom, which it does while the run transports.
  std::shared_future<CheckpointWriter> checkpoint_writer_;
};

}  // namespace voxgray
