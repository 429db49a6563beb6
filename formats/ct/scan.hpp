#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/doubts.hpp"
#include "formats/ct/exposure.hpp"
#include "formats/dicom/dicom_context.hpp"
#include "formats/image/image_file.hpp"
#include "geometry/lattice.hpp"

/// Reads a CT from any of its formats: a DICOM series, an image, or EGSnrc's .egsphant. The result is still
/// on the file's own lattice, and CT numbers are not yet turned into densities.
namespace voxgray {

/// The range and the sum of a scan's values as the file has them, padding included unless it is NaN.
struct ValueSummary {
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  double sum = 0;

  void add(std::span<const float> values);
  void add(const ValueSummary& other);
};

/// A CT, or a phantom that another program made from one.
struct Scan {
  Lattice lattice;
  /// CT numbers, with NaN for padding; or, if there are media, densities in g/cm³.
  std::vector<float> values;
  ValueSummary summary;
  std::vector<std::string> medium_names;
  std::vector<std::uint8_t> media;  // 0 for vacuum, else 1 + the index of the name

  std::optional<DicomContext> dicom;
  std::string series_uid;
  std::vector<double> slice_positions;   // the z of an axial DICOM series
  std::vector<SliceExposure> exposures;  // of a DICOM series
  std::vector<std::string> warnings;
};

/// What an input allows of its CT. Without one, whatever is doubtful is refused.
struct ScanRules {
  Doubts* doubts = nullptr;
  bool of_first_release = false;  // read the series as release 0.1.0 did, for a tally that it stored
};

/// Reads a DICOM CT, an .egsphant file or an image. Throws InputError, as the readers below do.
/// `referring` are files of the same case, such as its structure set and plan. They tell which of a folder's
/// several series is meant; those that are not DICOM or cannot be read are passed over.
Scan read_scan(const std::filesystem::path& path, const std::optional<std::string>& series,
               std::span<const std::filesystem::path> referring = {}, const ScanRules& rules = {});

/// Reads an enhanced CT file, or searches a folder and those below it. `series` is a UID, a series number or
/// a description.
Scan read_dicom_series(const std::filesystem::path& path, const std::optional<std::string>& series,
                       std::span<const std::filesystem::path> referring = {}, const ScanRules& rules = {});

/// Takes an image's values as CT numbers. `name` begins a complaint.
Scan scan_of_image(StoredImage image, const std::string& name);

/// Refuses a lattice that is sheared almost flat.
void check_axes(const Lattice& lattice, const std::string& name);

bool is_egsphant(const std::filesystem::path& path);

/// EGSnrc's voxel phantom, gzipped or not. Its coordinates are taken as the patient's.
Scan read_egsphant(const std::filesystem::path& path);

}  // namespace voxgray
