#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "geometry/lattice.hpp"
#include "io/activity/activity_recipe.hpp"

namespace voxgray {

/// A PET, a SPECT or another image of activity, as its files have it.
struct EmissionScan {
  Lattice lattice;
  std::vector<float> values;
  std::string unit;  // in the input's words, if it has any for it; empty if the files do not say

  // From DICOM, where it has them.
  std::string series_uid, frame_of_reference_uid;
  std::string nuclide;  // free text, such as "^18^Fluorine"
  std::optional<double> half_life;
  std::optional<DecayReference> corrected_to;
  std::vector<std::string> warnings;
};

/// Reads a folder with a PET or SPECT series, or one multi-frame SPECT file. Slices without a decay
/// correction are corrected to the start of the scan. Throws InputError.
EmissionScan read_dicom_emission(const std::filesystem::path& path, const std::optional<std::string>& series);

}  // namespace voxgray
