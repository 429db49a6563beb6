#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/ct/slice_stack.hpp"
#include "io/dicom_file.hpp"

/// Finds one series of images among the files of an export. All functions throw InputError.
namespace voxgray {

struct SeriesKind {
  std::string_view name;  // as in "no DICOM CT series"
  std::vector<std::string_view> modalities;
  std::string_view chosen_by;  // the key or option that picks a series
  /// Whether a file of those modalities is part of a volume.
  bool (*is_image)(const DicomElements& file);
  Slice (*read)(const DicomElements& file);
};

struct DicomSeries {
  std::string uid;
  std::vector<Slice> slices;  // one for each file, in the order of their names
};

/// Searches the folder and those below it. `wanted` is a UID, a series number or a description.
DicomSeries find_series(const std::filesystem::path& folder, const SeriesKind& kind,
                        const std::optional<std::string>& wanted);

/// The first frame of `file`, whose position and orientation are in `placement`.
Slice read_frame(const DicomElements& file, const DicomElements& placement);

/// Demands a file of one frame.
Slice read_slice(const DicomElements& file);

}  // namespace voxgray
