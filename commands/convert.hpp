#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "commands/callbacks.hpp"
#include "commands/dose_input.hpp"
#include "results/dose/dose_file.hpp"

/// Writes a dose or an image in another format.
namespace voxgray::commands {

struct ConvertOptions {
  /// A dose as for `compare`, whatever its values; a DICOM CT, as CT numbers; or an .egsphant, as densities.
  /// Or arrays.
  DoseInput input;
  std::filesystem::path output;       // its extension names the format
  bool uncertainty = false;           // write the relative uncertainty in place of the dose
  std::optional<std::string> unit;    // of kDoseUnitNames, for an input that states none
  std::optional<std::string> series;  // of a CT, as for read_scan
  /// A DICOM file whose patient, study and frame an RTDOSE takes, and its plan if it has one.
  std::optional<std::filesystem::path> like;
  std::optional<int> dicom_bits;
  bool overwrite = false;
};

struct Converted {
  Volume volume;
  std::vector<std::string> notes;  // on what the new file lacks
};

Converted convert(const ConvertOptions& options, const Callbacks<Converted>& callbacks = {});

/// What `convert` would read from a file, on even voxels, with its relative uncertainty if it has one.
struct Loaded {
  Image image;
  std::vector<float> uncertainty;
};

Loaded load_image(const std::filesystem::path& path, const std::optional<std::string>& series,
                  const Callbacks<Loaded>& callbacks = {});

}  // namespace voxgray::commands
