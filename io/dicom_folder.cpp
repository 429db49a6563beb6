#include "io/dicom_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>

#include "core/errors.hpp"
#include "core/parallel.hpp"

namespace voxgray {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxFiles = 100'000;
/// CT, NM and PET Image Storage.
constexpr std::array<std::string_view, 3> kImageClasses{
    "1.2.840.10008.5.1.4.1.1.2", "1.2.840.10008.5.1.4.1.1.20", "1.2.840.10008.5.1.4.1.1.128"};

constexpr DicomTag kDirectoryRecords{0x0004, 0x1220, "DirectoryRecordSequence"};
constexpr DicomTag kSeriesDescription{0x0008, 0x103E, "SeriesDescription"};
constexpr DicomTag kSeriesNumber{0x0020, 0x0011, "SeriesNumber"};
constexpr DicomTag kInstanceNumber{0x0020, 0x0013, "InstanceNumber"};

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

/// What a file of the folder is. A fault in an image counts only if its series is chosen.
struct Header {
  std::string kind;                                    // empty if not DICOM
  std::string series_uid, series_number, description;  // of an image of the kind that is sought
  Slice slice;
  std::string fault;
};

Header read_candidate(const fs::path& path, const SeriesKind& kind) {
  Header header;
  if (!is_named_as_dicom(path) && !is_dicom_file(path)) return header;
  const DicomElements file = DicomElements::open(path);
  const std::string sop_class = file.text(dicom::kSopClassUid);
  if (file.has(kDirectoryRecords)) return header;
  if (!file.has(dicom::kModality) && (sop_class.empty() || std::ranges::count(kImageClasses, sop_class) > 0))
    file.fail(dicom::kModality, "a value; is the file cut short?");
  header.kind = file.utf8(dicom::kModality);
  if (std::ranges::count(kind.modalities, header.kind) == 0) return header;
  if (!kind.is_image(file)) {
    header.kind += " without slices";
    return header;
  }
  header.series_uid = file.utf8(dicom::kSeriesUid);
  if (header.series_uid.empty()) file.fail(dicom::kSeriesUid, "a UID; is the file cut short?");
  header.series_number = file.utf8(kSeriesNumber);
  header.description = file.utf8(kSeriesDescription);
  try {
    if (!file.has(dicom::kPixelData)) file.fail(dicom::kPixelData, "an image; is the file cut short?");
    header.slice = kind.read(file);
  } catch (const InputError& error) {
    header.fault = error.what();
  }
  return header;
}

using Series = std::vector<const Header*>;

Series choose_series(const fs::path& folder, const SeriesKind& kind, const std::vector<Header>& headers,
                     const std::optional<std::string>& wanted) {
  std::map<std::string, Series> all;
  std::set<std::string> others;
  for (const Header& header : headers) {
    if (!header.series_uid.empty()) all[header.series_uid].push_back(&header);
    if (!header.kind.empty()) others.insert(header.kind);
  }
  if (all.empty()) {
    throw InputError(fmt::format("{}: the folder holds no DICOM {} series{}{}", folder.string(), kind.name,
                                 others.empty() ? "" : ", only ", fmt::join(others, ", ")));
  }
  std::vector<Series> matches;
  std::string list;
  for (const auto& [uid, series] : all) {
    const Header& first = *series.front();
    if (!wanted || wanted == uid || wanted == first.series_number || wanted == first.description)
      matches.push_back(series);
    list += fmt::format("\n  {}: number {}, description \"{}\", {} {} of {} x {}", uid,
                        first.series_number.empty() ? "none" : first.series_number, first.description,
                        series.size(), series.size() > 1 ? "slices" : "file", first.slice.size[0],
                        first.slice.size[1]);
  }
  if (matches.size() == 1) return matches.front();
  throw InputError(
      fmt::format("{}: the folder holds {} {} series{}; choose one by its UID, number or description ({}):{}",
                  folder.string(), matches.size(), kind.name,
                  wanted ? fmt::format(" called {:?}", *wanted) : "", kind.chosen_by, list));
}

}  // namespace

DicomSeries find_series(const fs::path& folder, const SeriesKind& kind,
                        const std::optional<std::string>& wanted) {
  const std::vector<fs::path> files = list_files(folder);
  std::vector<Header> headers(files.size());
  for_each_in_parallel(files.size(), [&](std::size_t i) { headers[i] = read_candidate(files[i], kind); });
  DicomSeries series;
  for (const Header* header : choose_series(folder, kind, headers, wanted)) {
    if (!header->fault.empty()) throw InputError(header->fault);
    series.slices.push_back(header->slice);
    series.uid = header->series_uid;
  }
  return series;
}

Slice read_frame(const DicomElements& file, const DicomElements& placement) {
  const std::vector<double> cosines = placement.numbers(dicom::kImageOrientation, 6);
  const Vec3d along{cosines[0], cosines[1], cosines[2]};
  const Vec3d down{cosines[3], cosines[4], cosines[5]};
  if (std::max({std::abs(norm(along) - 1), std::abs(norm(down) - 1), std::abs(dot(along, down))}) > 0.01)
    placement.fail(dicom::kImageOrientation, "two unit vectors at a right angle");
  const std::vector<double> spacing = file.numbers(dicom::kPixelSpacing, 2);  // between rows, then columns
  if (std::ranges::min(spacing) <= 0) file.fail(dicom::kPixelSpacing, "two positive lengths");
  const std::vector<double> position = placement.numbers(dicom::kImagePosition, 3);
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

Slice read_slice(const DicomElements& file) {
  if (file.optional_number(dicom::kNumberOfFrames) > 1.0)
    file.fail(dicom::kNumberOfFrames, "one slice a file; export an enhanced image as a classic series");
  return read_frame(file, file);
}

}  // namespace voxgray
