#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <utility>

#include "core/errors.hpp"
#include "formats/dicom/dicom_folder.hpp"
#include "formats/dose/rtdose_files.hpp"
#include "formats/dose/rtdose_terms.hpp"
#include "geometry/phantom.hpp"

namespace voxgray {
namespace {

/// What the items under ReferencedRTPlanSequence hold: fraction groups, beams, control points and
/// brachytherapy set-ups.
constexpr std::array<DicomTag, 4> kPlanSequences{
    {dicom::kReferencedFractionGroups,
     dicom::kReferencedBeams,
     {0x300C, 0x00F2, "ReferencedControlPointSequence"},
     {0x300C, 0x000A, "ReferencedBrachyApplicationSetupSequence"}}};
constexpr std::array<DicomTag, 7> kPlanValues{{dicom::kReferencedSopClass,
                                               dicom::kReferencedSopInstance,
                                               dicom::kReferencedFractionGroupNumber,
                                               dicom::kReferencedBeamNumber,
                                               {0x300C, 0x00F4, "ReferencedStartControlPointIndex"},
                                               {0x300C, 0x00F6, "ReferencedStopControlPointIndex"},
                                               {0x300C, 0x000C, "ReferencedBrachyApplicationSetupNumber"}}};

constexpr DicomTag kHistograms{0x3004, 0x0050, "DVHSequence"};

constexpr double kSamePosition = 0.051;   // mm; some systems round positions to a tenth
constexpr double kUnstatedThickness = 1;  // mm, of a single frame

/// Copies a sequence of references to plans, with only the elements listed above.
DicomValue copy_references(const DicomElements& from, const DicomTag& sequence) {
  DicomValue copy{sequence};
  for (const DicomElements& item : from.items(sequence)) {
    std::vector<DicomValue>& values = copy.items.emplace_back();
    for (const DicomTag& tag : kPlanValues) {
      if (item.has(tag)) values.push_back({tag, item.text(tag)});
    }
    for (const DicomTag& tag : kPlanSequences) {
      if (item.has(tag)) values.push_back(copy_references(item, tag));
    }
  }
  return copy;
}

DoseReferences references_of(const DicomElements& file) {
  DoseReferences references{file.context()};
  const std::string modality = file.text(dicom::kModality);
  if (modality == "RTPLAN") {
    const std::vector<DicomValue> plan{{dicom::kReferencedSopClass, file.text(dicom::kSopClassUid)},
                                       {dicom::kReferencedSopInstance, file.text(dicom::kSopInstanceUid)}};
    references.plan = {{dicom::kDoseSummationType, "PLAN"}, {dicom::kReferencedPlans, {}, {plan}}};
  } else if (modality == "RTDOSE" && file.has(dicom::kDoseSummationType)) {
    references.plan = {{dicom::kDoseSummationType, file.text(dicom::kDoseSummationType)}};
    if (file.has(dicom::kReferencedPlans))
      references.plan.push_back(copy_references(file, dicom::kReferencedPlans));
  }
  const std::string description = file.text(dicom::kSeriesDescription);
  references.uncommissioned =
      description.starts_with("voxgray") && description.find(dicom::kUncommissioned) != std::string::npos;
  return references;
}

void add_to_sum(const std::vector<DicomValue>& values, DoseSum& sum) {
  for (const DicomValue& value : values) {
    const auto is = [&](const DicomTag& tag) {
      return value.tag.group == tag.group && value.tag.element == tag.element;
    };
    int number = 0;
    std::from_chars(value.bytes.data(), value.bytes.data() + value.bytes.size(), number);
    if (is(dicom::kDoseSummationType)) sum.type = value.bytes;
    if (is(dicom::kReferencedSopInstance)) sum.plans.insert(value.bytes);
    if (is(dicom::kReferencedFractionGroupNumber)) sum.fraction_groups.insert(number);
    if (is(dicom::kReferencedBeamNumber)) sum.beams.insert(number);
    for (const std::vector<DicomValue>& item : value.items) add_to_sum(item, sum);
  }
}

std::string read_unit(const DicomElements& file) {
  const std::string units = file.text(dicom::kDoseUnits);
  const auto commented = [&] {
    const std::string comment = file.utf8(dicom::kDoseComment);
    return comment.starts_with(dicom::kUnitComment) ? comment.substr(dicom::kUnitComment.size()) : "";
  };
  if (units.empty() || units == "RELATIVE") return commented();
  if (units != "GY" && units != "Gy") file.fail(dicom::kDoseUnits, "GY or RELATIVE");
  const std::string type = file.text(dicom::kDoseType);
  if (type == "EFFECTIVE" && is_effect_unit(commented())) return commented();
  for (const dicom::DoseKind& kind : dicom::kDoseKinds) {
    if (kind.dose_type == type) return std::string(kind.unit);
  }
  return "Gy";
}

std::vector<float> read_doses(const DicomElements& file) {
  const double scaling = file.number(dicom::kDoseGridScaling);
  if (!(scaling > 0 && scaling < 1e20)) file.fail(dicom::kDoseGridScaling, "a number above 0 and below 1e20");
  // These have no place in an RTDOSE. Some writers repeat the scaling there; anything else is ambiguous.
  const double slope = file.optional_number(dicom::kRescaleSlope).value_or(1);
  if (slope != 1 && slope != scaling) file.fail(dicom::kRescaleSlope, "none beside DoseGridScaling");
  if (file.optional_number(dicom::kRescaleIntercept).value_or(0) != 0)
    file.fail(dicom::kRescaleIntercept, "0 or none");
  const std::vector<double> stored = file.pixels();
  std::vector<float> values(stored.size());
  std::ranges::transform(stored, values.begin(),
                         [&](double value) { return static_cast<float>(value * scaling); });
  return values;
}

/// The distance of each frame from the first, along their normal. PS3.3, C.8.8.3.2 lets the file hold either
/// these or the frames' z coordinates.
std::vector<double> read_offsets(const DicomElements& file, std::size_t frames, Vec3d origin, Vec3d normal) {
  std::vector<double> offsets = file.numbers(dicom::kFrameOffsets);
  // A frame that was cut out of a volume may keep all the volume's offsets.
  if (frames == 1) offsets.resize(1);
  if (offsets.size() != frames)
    file.fail(dicom::kFrameOffsets, fmt::format("{} numbers, one a frame", frames));
  const double first = offsets.front();
  const bool absolute = normal.z > 0.5 && std::abs(first - origin.z) <= kSamePosition;
  if (std::abs(first) > kSamePosition && !absolute) {
    file.fail(dicom::kFrameOffsets,
              fmt::format("a first value of 0 or, if the frames' normal is +z, the first frame's z of {:g}",
                          origin.z));
  }
  for (double& offset : offsets) offset -= first;
  for (std::size_t i = 1; i < frames; ++i) {
    if (!((offsets[i] - offsets[i - 1]) * offsets.back() > 0))
      file.fail(dicom::kFrameOffsets, "values that all rise or all fall");
  }
  return offsets;
}

/// Returns the step from frame to frame. If the frames are uneven by more than rounding, they are first
/// replaced by even ones at about their least gap, which are interpolated linearly.
double make_frames_even(const DicomElements& file, const std::vector<double>& offsets, StoredImage& image) {
  const double mean_step = offsets.back() / (image.size.z - 1);
  double least_gap = std::abs(mean_step);
  double deviation = 0;
  for (std::size_t i = 1; i < offsets.size(); ++i) {
    least_gap = std::min(least_gap, std::abs(offsets[i] - offsets[i - 1]));
    deviation = std::max(deviation, std::abs(offsets[i] - static_cast<double>(i) * mean_step));
  }
  if (deviation <= std::min(2 * kSamePosition, 0.1 * least_gap)) return mean_step;

  const std::size_t area = image.values.size() / offsets.size();
  const double gaps = std::round(std::abs(offsets.back()) / least_gap);
  if (gaps >= Phantom::kMaxSide || (gaps + 1) * static_cast<double>(area) > Phantom::kMaxVoxels) {
    file.fail(dicom::kFrameOffsets,
              fmt::format("at most {} frames and {} voxels when filled in at the least gap",
                          Phantom::kMaxSide, Phantom::kMaxVoxels));
  }
  const double step = offsets.back() / gaps;
  image.size.z = static_cast<int>(gaps) + 1;
  std::vector<float> even;
  std::size_t below = 0;
  for (int frame = 0; frame < image.size.z; ++frame) {
    while (below + 2 < offsets.size() && offsets[below + 1] / step < frame) ++below;
    const double share =
        std::clamp((frame * step - offsets[below]) / (offsets[below + 1] - offsets[below]), 0.0, 1.0);
    for (std::size_t i = below * area; i < (below + 1) * area; ++i)
      even.push_back(static_cast<float>((1 - share) * image.values[i] + share * image.values[i + area]));
  }
  image.values = std::move(even);
  return step;
}

StoredImage read_stored_dose(const DicomElements& file) {
  if (!file.has(dicom::kPixelData)) {
    file.fail(dicom::kPixelData, "a dose grid; the file is cut short, or was exported without one");
  }
  StoredImage image;
  image.unit = read_unit(file);
  image.values = read_doses(file);
  image.size = {file.word(dicom::kColumns), file.word(dicom::kRows),
                static_cast<int>(file.optional_number(dicom::kNumberOfFrames).value_or(1))};
  const std::vector<double> position = file.numbers(dicom::kImagePosition, 3);
  image.origin = {position[0], position[1], position[2]};

  const std::vector<double> cosines = file.numbers(dicom::kImageOrientation, 6);
  const Vec3d along_row{cosines[0], cosines[1], cosines[2]};
  const Vec3d along_column{cosines[3], cosines[4], cosines[5]};
  const Vec3d normal = cross(along_row, along_column);
  for (const Vec3d direction : {along_row, along_column, normal}) {
    if (!(std::abs(norm(direction) - 1) < 1e-3))
      file.fail(dicom::kImageOrientation, "two unit vectors at right angles");
  }
  // The first number is the gap between rows, and so the step along a column.
  const std::vector<double> spacing = file.numbers(dicom::kPixelSpacing, 2);
  if (spacing[0] <= 0 || spacing[1] <= 0) file.fail(dicom::kPixelSpacing, "two numbers above 0");

  const std::vector<double> offsets =
      read_offsets(file, static_cast<std::size_t>(image.size.z), image.origin, normal);
  double step = kUnstatedThickness;
  if (image.size.z > 1) {
    step = make_frames_even(file, offsets, image);
  } else if (const double thickness = file.optional_number(dicom::kSliceThickness).value_or(0);
             thickness > 0) {
    step = thickness;
  }
  image.steps = {spacing[1] * normalized(along_row), spacing[0] * normalized(along_column),
                 step * normalized(normal)};
  return image;
}

/// The files of a folder that hold a dose grid.
std::vector<DicomElements> open_doses(const std::filesystem::path& folder) {
  std::vector<DicomElements> doses;
  for (const std::filesystem::path& path : list_dicom_files(folder)) {
    const DicomElements file = DicomElements::open(path);
    // One with histograms alone has no rows; one that is cut short has, and is refused later.
    if (file.text(dicom::kModality) == "RTDOSE" && (file.has(dicom::kRows) || !file.has(kHistograms)))
      doses.push_back(file);
  }
  if (doses.empty())
    throw InputError(
        fmt::format("{}: the folder holds neither a run's run.json nor an RTDOSE", folder.string()));
  return doses;
}

void check_planes_of_one_dose(const DicomElements& first, const DicomElements& plane) {
  const DoseSum a = references_of(first).sum();
  const DoseSum b = references_of(plane).sum();
  const bool same_sum =
      a.type == b.type && a.plans == b.plans && a.fraction_groups == b.fraction_groups && a.beams == b.beams;
  const bool same_frame = first.text(dicom::kFrameOfReferenceUid) == plane.text(dicom::kFrameOfReferenceUid);
  if (first.frame_count() == 1 && plane.frame_count() == 1 && same_sum && same_frame &&
      read_unit(first) == read_unit(plane) && differing_identity(first.context(), plane.context()).empty()) {
    return;
  }
  throw InputError(
      fmt::format("{} and {} are different doses; name one file, or a folder with the planes of one dose",
                  first.file_name(), plane.file_name()));
}

/// Older planning systems write each plane as a file of its own, with its own scaling.
StoredImage stack_dose_planes(const std::vector<DicomElements>& planes) {
  std::vector<Slice> slices;
  std::map<std::string, const DicomElements*> by_name;
  for (const DicomElements& plane : planes) {
    if (&plane != &planes.front()) check_planes_of_one_dose(planes.front(), plane);
    by_name[plane.file_name()] = &plane;
  }
  for (const DicomElements& plane : planes) slices.push_back(read_slice(plane));
  const Lattice lattice = stack_slices(slices);
  if (lattice.voxel_count() > Phantom::kMaxVoxels) {
    throw InputError(fmt::format("{}: the planes have {} voxels in all; expected at most {}", slices[0].file,
                                 lattice.voxel_count(), Phantom::kMaxVoxels));
  }

  StoredImage image = read_stored_dose(*by_name.at(slices[0].file));
  const Vec3d direction = lattice.axes[2].direction;
  std::vector<double> offsets{0};
  for (const Slice& slice : std::span(slices).subspan(1)) {
    const std::vector<float> values = read_stored_dose(*by_name.at(slice.file)).values;
    image.values.insert(image.values.end(), values.begin(), values.end());
    offsets.push_back(dot(slice.position - slices[0].position, direction));
  }
  image.size.z = static_cast<int>(slices.size());
  image.steps[2] = make_frames_even(planes.front(), offsets, image) * direction;
  return image;
}

RtDose read_dose(const std::vector<DicomElements>& files, const std::string& name) {
  const DicomElements& file = files.front();
  if (file.text(dicom::kModality) != "RTDOSE") file.fail(dicom::kModality, "RTDOSE");
  const StoredImage image = files.size() == 1 ? read_stored_dose(file) : stack_dose_planes(files);
  return {aligned_image(image, name), references_of(file)};
}

}  // namespace

std::string DoseReferences::known_frame() const {
  return context.position_reference == dicom::kOwnFrame ? "" : context.frame_of_reference_uid;
}

DoseSum DoseReferences::sum() const {
  DoseSum sum;
  add_to_sum(plan, sum);
  if (constexpr std::string_view kSetups = "BRACHY"; sum.type.starts_with(kSetups))
    sum.type.replace(0, kSetups.size(), "FRACTION");
  const auto made_up = [](const std::string& uid) { return uid.starts_with(dicom::kOwnPlanRoot); };
  return std::ranges::any_of(sum.plans, made_up) ? DoseSum() : sum;
}

bool is_rtdose_folder(const std::filesystem::path& folder) {
  bool has_dose = false;
  for (const std::filesystem::path& path : list_dicom_files(folder)) {
    const std::string modality = DicomElements::open(path).text(dicom::kModality);
    if (modality == "CT") return false;
    has_dose = has_dose || modality == "RTDOSE";
  }
  return has_dose;
}

RtDose read_rtdose(const std::filesystem::path& path) {
  std::error_code reported_on_opening;
  return read_dose(std::filesystem::is_directory(path, reported_on_opening)
                       ? open_doses(path)
                       : std::vector{DicomElements::open(path)},
                   path.string());
}

RtDose read_rtdose_files(std::span<const std::filesystem::path> paths) {
  std::vector<DicomElements> files;
  for (const std::filesystem::path& path : paths) files.push_back(DicomElements::open(path));
  return read_dose(files, paths.front().string());
}

DoseReferences dose_references_of(const DicomElements& file) {
  return references_of(file);
}

DoseReferences read_dose_references(const std::filesystem::path& path) {
  return references_of(DicomElements::open(path));
}

}  // namespace voxgray
