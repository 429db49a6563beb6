#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/dose_map.hpp"
#include "analysis/dvh.hpp"
#include "formats/dicom/dicom_context.hpp"
#include "geometry/structure.hpp"
#include "geometry/tissue_shares.hpp"
#include "setup/case/patient_case.hpp"

/// Structures laid over a dose that was read from a file, for its DVHs.
namespace voxgray {

struct StructuredDose {
  bool resampled = false;  // the dose's bins are uneven, so the structures are on an even grid of their own
  Grid grid;               // of the structures
  std::vector<Structure> structures;
  Dvh dvh;
  std::vector<std::string> warnings;  // they name the ROIs that are left out
};

/// What a run did to its structures. The same is done to any that are laid over its dose later.
struct StructureChanges {
  /// The run's own, if it had them in whole voxels. The list is empty if its tally is gone.
  std::optional<std::vector<Structure>> rounded{};
  std::vector<TissueShare> displaced{};  // by seeds and applicators
};

/// Every structure of RTSTRUCT files and masks, with its dose. Throws InputError, also for another
/// patient, or another frame of reference than the one given, unless that is empty, and if no structure of an
/// RTSTRUCT, or none at all, lies on the dose's grid, or if they would not fit in memory. The `masks` follow
/// the files' structures.
StructuredDose place_structures(const DoseMap& dose, std::span<const std::filesystem::path> files,
                                const std::string& frame_of_reference_uid, const DicomContext& patient,
                                std::span<const MaskCase> masks = {}, const StructureChanges& changes = {});

}  // namespace voxgray
