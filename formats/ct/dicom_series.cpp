#include "formats/ct/dicom_series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/errors.hpp"
#include "core/large_arrays.hpp"
#include "formats/ct/dicom_values.hpp"
#include "geometry/phantom.hpp"

// read_dicom_series of scan.hpp: finds a CT's slices, stacks them, and reads their CT numbers.
namespace voxgray {
namespace {

namespace fs = std::filesystem;

/// The SOP class of a CT image. Those of enhanced CT begin with it too.
constexpr std::string_view kCtImageStorage = "1.2.840.10008.5.1.4.1.1.2";

constexpr DicomTag kConcatenationParts{0x0020, 0x9163, "InConcatenationTotalNumber"};

/// Whether a file is a slice. Scanners also store scouts, dose reports and screen shots under the modality
/// CT.
bool is_ct_slice(const DicomElements& file) {
  const std::vector<std::string> type = file.texts(dicom::kImageType);
  const bool is_colour = file.has(dicom::kSamplesPerPixel) && file.word(dicom::kSamplesPerPixel) > 1;
  if (is_colour || std::ranges::count(type, "LOCALIZER") > 0) return false;
  if (file.has(dicom::kImagePosition) || is_enhanced(file)) return true;
  // Any other image of this class is a slice that has lost its position, and must not go unnoticed.
  const bool is_screen_shot = std::ranges::count(type, "SECONDARY") > 0 && file.has(dicom::kPixelData) &&
                              !file.has(dicom::kImageOrientation);
  return file.text(dicom::kSopClassUid).starts_with(kCtImageStorage) && !is_screen_shot;
}

DicomSeries find_ct(const fs::path& path, const std::optional<std::string>& series,
                    std::span<const fs::path> referring) {
  if (fs::is_directory(path))
    return find_series(path, ct_series_kind("phantom.series, or `series` of convert"), series, referring);
  const DicomElements file = DicomElements::open(path);
  if (file.text(dicom::kModality) != "CT" || !is_enhanced(file)) {
    throw InputError(fmt::format(
        "{}: this is one DICOM file; expected the folder of the series, or an enhanced CT", path.string()));
  }
  return {file.utf8(dicom::kSeriesUid), read_slices(file)};
}

/// An enhanced image may be split into several files, and frames that are missing at an end leave no gap.
void check_all_parts(const DicomElements& first, const std::vector<Slice>& slices) {
  std::set<std::string> parts;
  for (const Slice& slice : slices) parts.insert(slice.uid);
  if (first.has(kConcatenationParts) && first.word(kConcatenationParts) > parts.size()) {
    throw InputError(
        fmt::format("{}: the image is split into {} files, of which {} were found; expected a "
                    "folder with all of them",
                    first.file_name(), first.word(kConcatenationParts), parts.size()));
  }
}

void raise_doubt(const ValueDoubt& doubt, const ScanRules& rules, Scan& scan) {
  if (rules.doubts == nullptr) throw InputError(doubt.finding);
  rules.doubts->raise(doubt.name, doubt.finding, scan.warnings);
}

void read_ct_slices(const std::vector<Slice>& slices, const ScanRules& rules, Scan& scan) {
  const auto [columns, rows] = slices.front().size;
  const std::size_t pixels = columns * rows;
  scan.values = large_vector<float>(pixels * slices.size());
  std::vector<ValueSummary> summaries(slices.size());
  std::vector<ValueDoubt> doubts(slices.size());
  scan.exposures.resize(slices.size());
  for_each_frame(slices, [&](std::size_t i, const DicomFrame& frame) {
    const DicomElements& file = frame.file();
    if (file.text(dicom::kFrameOfReferenceUid) != scan.dicom->frame_of_reference_uid)
      file.fail(dicom::kFrameOfReferenceUid, fmt::format("the frame of reference of {}", slices[0].file));
    doubts[i] = doubt_ct_values(frame);
    scan.exposures[i] = read_exposure(frame, slices[i]);
    const std::span<float> values = std::span(scan.values).subspan(i * pixels, pixels);
    const std::size_t like_tissue = read_ct_values(frame, rules.of_first_release, values, summaries[i]);
    const bool middle_is_padding = std::isnan(values[rows / 2 * columns + columns / 2]);
    if (like_tissue > 0 && middle_is_padding && doubts[i].name.empty()) {
      doubts[i] = {"ct_padding",
                   fmt::format("{}: PixelPaddingValue is a CT number of tissue, and the pixels that have it "
                               "reach the middle of the image; they would become air",
                               slices[i].name())};
    }
  });
  for (const ValueSummary& summary : summaries) scan.summary.add(summary);
  std::set<std::string_view> raised;
  for (const ValueDoubt& doubt : doubts) {
    if (!doubt.name.empty() && raised.insert(doubt.name).second) raise_doubt(doubt, rules, scan);
  }
}

}  // namespace

SeriesKind ct_series_kind(std::string_view chosen_by) {
  return {"CT", {"CT"}, chosen_by, is_ct_slice, read_slice, true};
}

Scan read_dicom_series(const fs::path& path, const std::optional<std::string>& series,
                       std::span<const fs::path> referring, const ScanRules& rules) {
  return read_ct_series(find_ct(path, series, referring), path, rules);
}

Scan read_ct_series(DicomSeries series, const fs::path& path, const ScanRules& rules) {
  auto& [uid, slices] = series;
  Scan scan;
  scan.series_uid = uid;
  for (const Slice& picture : remove_reference_pictures(slices))
    scan.warnings.push_back(
        fmt::format("{} is a picture of its series, not a slice, and is left out", picture.name()));
  scan.lattice = stack_slices(slices);
  if (scan.lattice.voxel_count() > Phantom::kMaxVoxels) {
    throw InputError(fmt::format("{}: the series has {} voxels; expected at most {}", path.string(),
                                 scan.lattice.voxel_count(), Phantom::kMaxVoxels));
  }
  if (slices[0].directions[0].z == 0 && slices[0].directions[1].z == 0) {
    for (const Slice& slice : slices) scan.slice_positions.push_back(slice.position.z);
    std::ranges::sort(scan.slice_positions);
  }
  {
    const DicomElements first = DicomElements::open(slices[0].file);
    check_all_parts(first, slices);
    scan.dicom = first.context();
  }
  read_ct_slices(slices, rules, scan);
  return scan;
}

}  // namespace voxgray
