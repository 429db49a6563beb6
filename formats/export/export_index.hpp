#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/vec3.hpp"
#include "formats/dicom/dicom_clues.hpp"
#include "formats/dose/rtdose.hpp"

/// An export is the folder into which a planning system has written a patient's CT, structure sets, plans and
/// doses. Its index says which of these objects it holds, and how they refer to each other. It has no pixels,
/// contours or beams. Its texts are UTF-8, and empty where a file has none.
namespace voxgray {

/// Stands in the series description of a dose that a second check has written.
inline constexpr std::string_view kSecondCheckMark = "second check";

struct ScannerIdentity {
  std::string station, manufacturer, model, serial;
  std::optional<double> kilovolts;
};

struct ExportedCt {
  std::filesystem::path folder;  // the innermost that holds all its files
  std::string series_uid, number, frame;
  std::size_t slices = 0;
  ScannerIdentity scanner;
};

struct ExportedStructures {
  std::filesystem::path path;
  std::string uid;
  SeriesClues drawn_on;
};

/// The dose that a plan states for one fraction of a beam, at a point.
struct StatedBeamDose {
  int fraction_group = 0, beam = 0;
  Vec3d point;
  std::optional<double> dose;  // Gy
};

struct ExportedPlan {
  std::filesystem::path path;
  std::string uid, label, name, system;
  std::string patient_name, patient_id, patient_birth_date;
  DicomContext context;
  std::string structure_set_uid;
  std::vector<StatedBeamDose> beam_doses;
  std::vector<int> target_rois;  // the numbers of the structures to which it prescribes a dose
  bool is_brachy = false;
};

struct ExportedDose {
  std::vector<std::filesystem::path> paths;  // one, or one for each plane
  std::string uid, series_uid, system;
  DoseReferences references;
  std::string unusable;  // why it is no planning system's dose in Gy, as in "has no dose grid"
  std::string remarks;   // all that it says of itself in words
  std::vector<std::string> heterogeneity;  // the values of TissueHeterogeneityCorrection
  bool by_voxgray = false;
  bool is_plane = false;  // each of its files has one frame
};

/// Each list is in the order of the files' names. A file that is there twice counts once.
struct ExportIndex {
  std::filesystem::path folder;
  std::vector<ExportedCt> cts;
  std::vector<ExportedStructures> structure_sets;
  std::vector<ExportedPlan> plans;
  std::vector<ExportedDose> doses;

  /// A file's path from the folder, for messages.
  [[nodiscard]] std::string name_of(const std::filesystem::path& path) const;
};

/// Searches the folder and those below it. Files that are not DICOM, and objects of other kinds, are passed
/// over. Throws InputError for a damaged DICOM file, as that may be a slice or a dose that is needed.
ExportIndex index_export(const std::filesystem::path& folder);

}  // namespace voxgray
