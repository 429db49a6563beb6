#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "geometry/phantom.hpp"
#include "io/ct/scan.hpp"
#include "io/ct/slice_stack.hpp"
#include "io/dicom_file.hpp"

namespace voxgray {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxFiles = 100'000;
constexpr std::string_view kCtImageStorage = "1.2.840.10008.5.1.4.1.1.2";

constexpr DicomTag kDirectoryRecords{0x0004, 0x1220, "DirectoryRecordSequence"};
constexpr DicomTag kImageType{0x0008, 0x0008, "ImageType"};
constexpr DicomTag kSeriesDescription{0x0008, 0x103E, "SeriesDescription"};
constexpr DicomTag kSeriesNumber{0x0020, 0x0011, "SeriesNumber"};
constexpr DicomTag kInstanceNumber{0x0020, 0x0013, "InstanceNumber"};
constexpr DicomTag kPaddingValue{0x0028, 0x0120, "PixelPaddingValue"};
constexpr DicomTag kPaddingLimit{0x0028, 0x0121, "PixelPaddingRangeLimit"};
constexpr DicomTag kRescaleIntercept{0x0028, 0x1052, "RescaleIntercept"};
constexpr DicomTag kRescaleSlope{0x0028, 0x1053, "RescaleSlope"};

/// Sorted, and without hidden files, such as those that macOS leaves in archives.
std::vector<fs::path> list_files(const fs::path& folder) {
  std::vector<fs::path> files;
  std::size_t seen = 0;
  try {
    for (auto entry = fs::recursive_directory_iterator(folder); entry != end(entry); ++entry) {
      if (++seen > kMaxFiles) {
        throw InputError(
            fmt::format("{}: the folder holds more than the limit of {} files", folder.string(), kMaxFiles));
      }
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (entry->is_regular_file() || !entry->exists()) {  // a broken link may be a slice
        files.push_back(entry->path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("{}: cannot be searched: {}", folder.string(), error.code().message()));
  }
  std::ranges::sort(files);
  return files;
}

/// Such a file is not passed over as a stray one, however little is left of it.
bool is_named_as_dicom(const fs::path& path) {
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension == ".dcm" || extension == ".ima";
}

Slice read_slice(const DicomElements& file) {
  if (file.optional_number(dicom::kNumberOfFrames) > 1.0)
    file.fail(dicom::kNumberOfFrames, "one slice a file; export an enhanced CT as a classic series");
  const std::vector<double> cosines = file.numbers(dicom::kImageOrientation, 6);
  const Vec3d along{cosines[0], cosines[1], cosines[2]};
  const Vec3d down{cosines[3], cosines[4], cosines[5]};
  if (std::max({std::abs(norm(along) - 1), std::abs(norm(down) - 1), std::abs(dot(along, down))}) > 0.01)
    file.fail(dicom::kImageOrientation, "two unit vectors at a right angle");
  const std::vector<double> spacing = file.numbers(dicom::kPixelSpacing, 2);  // between rows, then columns
  if (std::ranges::min(spacing) <= 0) file.fail(dicom::kPixelSpacing, "two positive lengths");
  const std::vector<double> position = file.numbers(dicom::kImagePosition, 3);
  for (const DicomTag& side : {dicom::kRows, dicom::kColumns}) {
    if (file.word(side) == 0) file.fail(side, "at least one pixel");
  }
  return {file.file_name(),
          file.text(dicom::kSopInstanceUid),
          {position[0], position[1], position[2]},
          {clean_direction(along), clean_direction(down)},
          {spacing[1], spacing[0]},
          {file.word(dicom::kColumns), file.word(dicom::kRows)},
          file.optional_number(dicom::kSliceThickness),
          file.optional_number(kInstanceNumber)};
}

/// What a file of the folder is. A fault in a CT image counts only if its series is chosen.
struct Header {
  std::string kind;  // "CT" for a slice; empty if not DICOM
  std::string series_uid, series_number, description;
  Slice slice;
  std::string fault;
};

Header read_header(const fs::path& path) {
  Header header;
  if (!is_named_as_dicom(path) && !is_dicom_file(path)) return header;
  const DicomElements file = DicomElements::open(path);
  const std::string sop_class = file.text(dicom::kSopClassUid);
  if (file.has(kDirectoryRecords)) return header;
  if (!file.has(dicom::kModality) && (sop_class.empty() || sop_class == kCtImageStorage))
    file.fail(dicom::kModality, "a value; is the file cut short?");
  header.kind = file.utf8(dicom::kModality);
  if (header.kind != "CT") return header;
  // Scanners store scouts, dose reports and screen shots under the modality CT.
  if (file.text(kImageType).find("LOCALIZER") != std::string::npos ||
      (!sop_class.starts_with(kCtImageStorage) && !file.has(dicom::kImagePosition))) {
    header.kind = "CT without slices";
    return header;
  }
  if (!file.has(dicom::kSeriesUid)) file.fail(dicom::kSeriesUid, "a UID; is the file cut short?");
  header.series_uid = file.utf8(dicom::kSeriesUid);
  header.series_number = file.utf8(kSeriesNumber);
  header.description = file.utf8(kSeriesDescription);
  try {
    if (!file.has(dicom::kPixelData)) file.fail(dicom::kPixelData, "an image; is the file cut short?");
    header.slice = read_slice(file);
  } catch (const InputError& error) {
    header.fault = error.what();
  }
  return header;
}

using Series = std::vector<const Header*>;

Series choose_series(const fs::path& folder, const std::vector<Header>& headers,
                     const std::optional<std::string>& wanted) {
  std::map<std::string, Series> all;
  std::set<std::string> others;
  for (const Header& header : headers) {
    if (header.kind == "CT") all[header.series_uid].push_back(&header);
    if (!header.kind.empty()) others.insert(header.kind);
  }
  if (all.empty()) {
    throw InputError(fmt::format("{}: the folder holds no DICOM CT series{}{}", folder.string(),
                                 others.empty() ? "" : ", only ", fmt::join(others, ", ")));
  }
  std::vector<Series> matches;
  std::string list;
  for (const auto& [uid, series] : all) {
    const Header& first = *series.front();
    if (!wanted || wanted == uid || wanted == first.series_number || wanted == first.description)
      matches.push_back(series);
    list += fmt::format("\n  {}: number {}, description \"{}\", {} slices of {} x {}", uid,
                        first.series_number.empty() ? "none" : first.series_number, first.description,
                        series.size(), first.slice.size[0], first.slice.size[1]);
  }
  if (matches.size() == 1) return matches.front();
  throw InputError(
      fmt::format("{}: the folder holds {} CT series{}; choose one by its UID, number or description "
                  "(phantom.series, or --series of convert):{}",
                  folder.string(), matches.size(), wanted ? fmt::format(" called {:?}", *wanted) : "", list));
}

/// Returns the number of padding pixels that would otherwise have been tissue.
std::size_t read_ct_numbers(const DicomElements& file, std::span<float> values, ValueSummary& summary) {
  const std::vector<double> stored = file.pixels();
  if (stored.size() != values.size()) file.fail(dicom::kPixelData, "the size it had a moment ago");
  const double slope = file.number(kRescaleSlope);
  const double intercept = file.number(kRescaleIntercept);
  if (slope == 0) file.fail(kRescaleSlope, "a number other than zero");
  std::ranges::transform(stored, values.begin(),
                         [&](double value) { return static_cast<float>(slope * value + intercept); });
  summary.add(values);
  if (!std::isfinite(summary.sum)) file.fail(kRescaleSlope, "a slope that gives CT numbers");
  if (!file.has(kPaddingValue)) return 0;

  const bool is_signed = file.word(dicom::kPixelRepresentation) != 0;
  const auto stored_value = [&](const DicomTag& tag) -> double {
    return is_signed ? static_cast<std::int16_t>(file.word(tag)) : file.word(tag);
  };
  const auto [low, high] = std::minmax(
      {stored_value(kPaddingValue), stored_value(file.has(kPaddingLimit) ? kPaddingLimit : kPaddingValue)});
  std::size_t like_tissue = 0;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    if (stored[i] < low || stored[i] > high) continue;
    if (values[i] > -950 && values[i] < 3000) ++like_tissue;
    values[i] = std::numeric_limits<float>::quiet_NaN();
  }
  return like_tissue;
}

void read_volume(const std::vector<Slice>& slices, Scan& scan) {
  const std::size_t pixels = slices.front().size[0] * slices.front().size[1];
  scan.values.resize(pixels * slices.size());
  std::vector<ValueSummary> summaries(slices.size());
  std::atomic<std::size_t> like_tissue = 0;
  for_each_in_parallel(slices.size(), [&](std::size_t i) {
    const DicomElements file = DicomElements::open(slices[i].file);
    if (file.text(dicom::kFrameOfReferenceUid) != scan.dicom->frame_of_reference_uid)
      file.fail(dicom::kFrameOfReferenceUid, fmt::format("the frame of reference of {}", slices[0].file));
    like_tissue += read_ct_numbers(file, std::span(scan.values).subspan(i * pixels, pixels), summaries[i]);
  });
  for (const ValueSummary& summary : summaries) scan.summary.add(summary);
  if (like_tissue > 0) {
    scan.warnings.push_back(fmt::format(
        "{}: PixelPaddingValue is a CT number of tissue; the {} pixels of the series that have it become air",
        slices[0].file, like_tissue.load()));
  }
}

}  // namespace

Scan read_dicom_series(const fs::path& folder, const std::optional<std::string>& series) {
  const std::vector<fs::path> files = list_files(folder);
  std::vector<Header> headers(files.size());
  for_each_in_parallel(files.size(), [&](std::size_t i) { headers[i] = read_header(files[i]); });

  Scan scan;
  std::vector<Slice> slices;
  for (const Header* header : choose_series(folder, headers, series)) {
    if (!header->fault.empty()) throw InputError(header->fault);
    slices.push_back(header->slice);
    scan.series_uid = header->series_uid;
  }
  scan.lattice = stack_slices(slices);
  if (scan.lattice.voxel_count() > Phantom::kMaxVoxels) {
    throw InputError(fmt::format("{}: the series has {} voxels; expected at most {}", folder.string(),
                                 scan.lattice.voxel_count(), Phantom::kMaxVoxels));
  }
  if (slices[0].directions[0].z == 0 && slices[0].directions[1].z == 0) {
    for (const Slice& slice : slices) scan.slice_positions.push_back(slice.position.z);
    std::ranges::sort(scan.slice_positions);
  }
  scan.dicom = DicomElements::open(slices[0].file).context();
  read_volume(slices, scan);
  return scan;
}

}  // namespace voxgray
