#include "formats/dicom/dicom_frames.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/parallel.hpp"
#include "core/phases.hpp"
#include "formats/files/input_files.hpp"

namespace voxgray {
namespace {

constexpr DicomTag kInStackPosition{0x0020, 0x9057, "InStackPositionNumber"};
constexpr DicomTag kPlanePosition{0x0020, 0x9113, "PlanePositionSequence"};
constexpr DicomTag kPlaneOrientation{0x0020, 0x9116, "PlaneOrientationSequence"};
constexpr DicomTag kSharedGroups{0x5200, 0x9229, "SharedFunctionalGroupsSequence"};

/// The Image Plane module, PS3.3, C.7.6.2, from wherever the file keeps each part of it.
Slice read_image_plane(const DicomElements& file, const DicomElements& position_in,
                       const DicomElements& orientation_in, const DicomElements& measures_in) {
  const std::vector<double> cosines = orientation_in.numbers(dicom::kImageOrientation, 6);
  const Vec3d along{cosines[0], cosines[1], cosines[2]};
  const Vec3d down{cosines[3], cosines[4], cosines[5]};
  if (std::max({std::abs(norm(along) - 1), std::abs(norm(down) - 1), std::abs(dot(along, down))}) > 0.01)
    orientation_in.fail(dicom::kImageOrientation, "two unit vectors at a right angle");
  // Between rows, then between columns.
  const std::vector<double> spacing = measures_in.numbers(dicom::kPixelSpacing, 2);
  if (std::ranges::min(spacing) <= 0) measures_in.fail(dicom::kPixelSpacing, "two positive lengths");
  const std::vector<double> position = position_in.numbers(dicom::kImagePosition, 3);
  for (const DicomTag& side : {dicom::kRows, dicom::kColumns}) {
    if (file.word(side) == 0) file.fail(side, "at least one pixel");
  }
  return {file.file_name(),
          file.text(dicom::kSopInstanceUid),
          {position[0], position[1], position[2]},
          {clean_direction(along), clean_direction(down)},
          {spacing[1], spacing[0]},
          {file.word(dicom::kColumns), file.word(dicom::kRows)},
          measures_in.optional_number(dicom::kSliceThickness),
          file.optional_number(dicom::kInstanceNumber),
          std::nullopt,
          file.text(dicom::kImageType)};
}

}  // namespace

std::vector<DicomFrame> DicomFrame::all_of(const DicomElements& file) {
  if (!is_enhanced(file)) return {DicomFrame(file)};
  const std::vector<DicomElements> own = file.items(dicom::kPerFrameGroups);
  const std::vector<DicomElements> shared = file.items(kSharedGroups);
  if (own.size() != file.frame_count()) {
    file.fail(dicom::kNumberOfFrames,
              fmt::format("{}, the number of items in {}", own.size(), dicom::kPerFrameGroups.name));
  }
  std::vector<DicomFrame> frames(own.size(), DicomFrame(file));
  for (std::size_t i = 0; i < frames.size(); ++i) {
    frames[i].index_ = i;
    frames[i].groups_.push_back(own[i]);
    if (!shared.empty()) frames[i].groups_.push_back(shared.front());
  }
  return frames;
}

std::vector<DicomElements> DicomFrame::items(const DicomTag& group) const {
  for (const DicomElements& groups : groups_) {
    if (std::vector<DicomElements> found = groups.items(group); !found.empty()) return found;
  }
  return file_.items(group);
}

DicomElements DicomFrame::group(const DicomTag& group) const {
  const std::vector<DicomElements> found = items(group);
  return found.empty() ? file_ : found.front();
}

std::vector<double> DicomFrame::pixels() const {
  return index_ ? file_.pixels(*index_) : file_.pixels();
}

Slice DicomFrame::slice() const {
  if (!index_) return read_slice(file_);
  Slice slice =
      read_image_plane(file_, group(kPlanePosition), group(kPlaneOrientation), group(dicom::kPixelMeasures));
  slice.frame = index_;
  const DicomElements content = group(dicom::kFrameContent);
  slice.number.reset();
  if (content.has(kInStackPosition)) slice.number = content.whole(kInStackPosition);
  return slice;
}

bool is_enhanced(const DicomElements& file) {
  return file.has(dicom::kPerFrameGroups);
}

std::vector<Slice> read_slices(const DicomElements& file) {
  std::vector<Slice> slices;
  for (const DicomFrame& frame : DicomFrame::all_of(file)) slices.push_back(frame.slice());
  return slices;
}

Slice read_slice(const DicomElements& file) {
  if (file.optional_number(dicom::kNumberOfFrames) > 1.0) {
    file.fail(dicom::kNumberOfFrames,
              fmt::format("one slice a file, or each frame's position in {}", dicom::kPerFrameGroups.name));
  }
  return read_frame(file, file);
}

Slice read_frame(const DicomElements& file, const DicomElements& placement) {
  return read_image_plane(file, placement, placement, file);
}

void for_each_frame(const std::vector<Slice>& slices,
                    const std::function<void(std::size_t, const DicomFrame&)>& visit) {
  std::map<std::string, std::size_t> places;
  std::vector<std::vector<std::size_t>> by_file;
  for (std::size_t i = 0; i < slices.size(); ++i) {
    const auto [place, is_new] = places.emplace(slices[i].file, by_file.size());
    if (is_new) by_file.emplace_back();
    by_file[place->second].push_back(i);
  }
  for (const auto& [file, place] : places) note_input(file);  // the threads below are outside its scope
  Phase phase("Reading the slices", slices.size());
  for_each_in_parallel(by_file.size(), [&](std::size_t place) {
    const DicomElements file = DicomElements::open(slices[by_file[place].front()].file);
    const std::vector<DicomFrame> frames = DicomFrame::all_of(file);
    for (const std::size_t i : by_file[place]) {
      const std::size_t index = slices[i].frame.value_or(0);
      if (index >= frames.size()) file.fail(dicom::kNumberOfFrames, "the frames that it had a moment ago");
      visit(i, frames[index]);
      phase.step();
    }
  });
}

}  // namespace voxgray
