#pragma once

#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "formats/dicom/dicom_context.hpp"
#include "formats/dicom/dicom_writer.hpp"
#include "formats/image/image_file.hpp"
#include "geometry/grid.hpp"

/// Reads and writes DICOM RT Dose; docs/formats.md gives the conventions. A file stores integers, and
///
///     dose = DoseGridScaling × stored value
namespace voxgray {

/// What an RTDOSE says that it is the sum of (PS3.3, C.8.8.3). Each part is empty if it is not stated.
struct DoseSum {
  std::string type;  // DoseSummationType: PLAN, MULTI_PLAN, FRACTION, BEAM, BEAM_SESSION...; see sum()
  std::set<std::string> plans;  // their UIDs
  std::set<int> fraction_groups, beams;
};

/// Whom and what a dose belongs to.
struct DoseReferences {
  DicomContext context;
  std::vector<DicomValue> plan{};  // the summation type and the sequence of plans; empty if unknown
  std::string quantity{};          // such as "dose to water", for the series description
  bool uncommissioned = false;     // of a plan on a linac model that is no real machine
  std::string medium{};  // TissueHeterogeneityCorrection, which is written for brachytherapy: WATER or IMAGE

  /// The UID of the frame of reference. Empty if there is none, or if it was made up for a phantom and so
  /// tells nothing.
  [[nodiscard]] std::string known_frame() const;
  /// What the dose is the sum of. Empty if that is unknown, or if the plan was made up for a dose that has
  /// none. The application setups of BRACHY are taken for their whole fraction group, and so it is FRACTION.
  [[nodiscard]] DoseSum sum() const;
};

struct RtDose {
  Image image;
  DoseReferences references;
};

/// Turns the axes to the patient's, and interpolates unevenly spaced frames. `path` is a file, or a folder
/// that holds one dose: in one file, or in one file a plane. Throws InputError.
RtDose read_rtdose(const std::filesystem::path& path);

/// Whether a folder holds an RTDOSE and no CT. Throws InputError if it cannot be searched.
bool is_rtdose_folder(const std::filesystem::path& folder);

/// The references that a dose would take from any DICOM file. An RTPLAN gives itself as the plan, and an
/// RTDOSE its own plans.
DoseReferences read_dose_references(const std::filesystem::path& path);

/// The references with new UIDs for a study, frame or plan that is missing, since an RTDOSE must name all
/// three.
DoseReferences completed(DoseReferences references);

/// Throws InputError unless a grid of so many voxels fits in a file.
void check_rtdose_size(std::size_t voxels, int bits);

/// Writes values that are finite and not negative, in 16 or 32 `bits`, as a series of its own. Throws
/// InputError for what the format cannot hold, and RunFault.
void write_rtdose(const std::filesystem::path& path, const Grid& grid, std::span<const float> values,
                  const std::string& unit, const DoseReferences& references, int bits);

}  // namespace voxgray
