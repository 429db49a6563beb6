#include "io/structures/structure_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "core/errors.hpp"
#include "io/dicom_file.hpp"

namespace voxgray {
namespace {

// PS3.3, C.8.8.5, C.8.8.6 and C.8.8.8.
constexpr DicomTag kRois{0x3006, 0x0020, "StructureSetROISequence"};
constexpr DicomTag kRoiNumber{0x3006, 0x0022, "ROINumber"};
constexpr DicomTag kRoiFrame{0x3006, 0x0024, "ReferencedFrameOfReferenceUID"};
constexpr DicomTag kRoiName{0x3006, 0x0026, "ROIName"};
constexpr DicomTag kRoiContours{0x3006, 0x0039, "ROIContourSequence"};
constexpr DicomTag kContours{0x3006, 0x0040, "ContourSequence"};
constexpr DicomTag kGeometricType{0x3006, 0x0042, "ContourGeometricType"};
constexpr DicomTag kPointCount{0x3006, 0x0046, "NumberOfContourPoints"};
constexpr DicomTag kContourData{0x3006, 0x0050, "ContourData"};
constexpr DicomTag kObservations{0x3006, 0x0080, "RTROIObservationsSequence"};
constexpr DicomTag kReferencedRoi{0x3006, 0x0084, "ReferencedROINumber"};
constexpr DicomTag kInterpretedType{0x3006, 0x00A4, "RTROIInterpretedType"};

constexpr double kMaxCoordinate = 1e6;  // mm

Contour read_contour(const DicomElements& item) {
  const std::vector<double> numbers = item.numbers(kContourData);
  const double count = item.optional_number(kPointCount).value_or(std::floor(numbers.size() / 3.0));
  if (3 * count != static_cast<double>(numbers.size()) || numbers.size() % 3 != 0)
    item.fail(kContourData, fmt::format("3 numbers for each of {:g} points, not {}", count, numbers.size()));
  if (std::ranges::any_of(numbers, [](double number) { return std::abs(number) > kMaxCoordinate; }))
    item.fail(kContourData, "positions within 1 km of the origin");
  Contour contour;
  for (std::size_t i = 0; i < numbers.size(); i += 3)
    contour.push_back({numbers[i], numbers[i + 1], numbers[i + 2]});
  return contour;
}

/// One ROI that cannot be used must not cost the others.
template <class Step>
void try_on(Roi& roi, const Step& step) {
  try {
    step();
  } catch (const InputError& error) {
    roi.no_volume = error.what();
    roi.faulty = true;
    roi.stack = {};
  }
}

void read_contours(Roi& roi, const std::vector<DicomElements>& items) {
  std::vector<Contour> closed;
  std::set<std::string> others;
  for (const DicomElements& item : items) {
    const std::string type = item.text(kGeometricType);
    if (type == "CLOSED_PLANAR" || type == "CLOSEDPLANAR_XOR") {
      closed.push_back(read_contour(item));
    } else if (type == "POINT" || type == "OPEN_PLANAR" || type == "OPEN_NONPLANAR") {
      others.insert(type == "POINT" ? "points" : "open lines");
    } else {
      item.fail(kGeometricType, "CLOSED_PLANAR, CLOSEDPLANAR_XOR, OPEN_PLANAR, OPEN_NONPLANAR or POINT");
    }
  }
  if (closed.empty()) {
    roi.no_volume =
        others.empty() ? "has no contours" : fmt::format("has only {}", fmt::join(others, " and "));
    return;
  }
  try_on(roi, [&] { roi.stack = stack_contours(std::move(closed)); });
  if (!roi.faulty && roi.stack.slabs.empty()) roi.no_volume = "has only contours without area";
}

void give_thicknesses(StructureSet& set, std::span<const double> slices) {
  struct Guide {
    double length = 0;
    std::vector<double> planes;
  };
  std::map<std::string, Guide> guides;  // by frame of reference
  for (const Roi& roi : set.rois) {
    Guide& guide = guides[roi.frame_of_reference_uid];
    const double length = std::round(drawn_length(roi.stack));
    if (std::pair(length, roi.stack.slabs.size()) <= std::pair(guide.length, guide.planes.size())) continue;
    guide = {length, {}};
    for (const Slab& slab : roi.stack.slabs) guide.planes.push_back(slab.z);
  }
  for (Roi& roi : set.rois) {
    try_on(roi, [&] { set_thicknesses(roi.stack, guides[roi.frame_of_reference_uid].planes, slices); });
    if (skips_slices(roi.stack)) {
      set.warnings.push_back(fmt::format(
          "{}: \"{}\" skips slices, which count as outside it; if they should not, interpolate its contours",
          set.name, roi.name));
    }
  }
}

}  // namespace

StructureSet read_structure_set(const std::filesystem::path& path, std::span<const double> slices) {
  const DicomElements file = DicomElements::open(path);
  if (file.text(dicom::kModality) != "RTSTRUCT") file.fail(dicom::kModality, "RTSTRUCT, a structure set");
  // The standard demands all three, and a file cut between two elements shows no other sign of it.
  for (const DicomTag& tag : {kRois, kRoiContours, kObservations}) {
    if (!file.has(tag)) file.fail(tag, "a list of ROIs; is the file cut short?");
  }
  const std::vector<DicomElements> definitions = file.items(kRois);
  if (definitions.size() > Structure::kMaxCount) {
    throw InputError(fmt::format("{}: holds {} ROIs; the limit is {}", path.string(), definitions.size(),
                                 Structure::kMaxCount));
  }

  StructureSet set{path.string(), {}, {}};
  std::map<double, std::size_t> places;
  std::set<std::string> names;
  for (const DicomElements& item : definitions) {
    const double number = item.number(kRoiNumber);
    if (!places.emplace(number, set.rois.size()).second) item.fail(kRoiNumber, "each number only once");
    Roi& roi = set.rois.emplace_back();
    roi.name = item.utf8(kRoiName);
    if (roi.name.empty()) roi.name = fmt::format("ROI {:.0f}", number);
    while (!names.insert(roi.name).second) roi.name += fmt::format(" (ROI {:.0f})", number);
    roi.frame_of_reference_uid = item.text(kRoiFrame);
  }
  for (const DicomElements& item : file.items(kObservations)) {
    const auto place = places.find(item.number(kReferencedRoi));
    if (place != places.end() && item.has(kInterpretedType))
      set.rois[place->second].type = item.utf8(kInterpretedType);
  }
  std::vector<std::vector<DicomElements>> contours(set.rois.size());
  for (const DicomElements& item : file.items(kRoiContours)) {
    const auto place = places.find(item.number(kReferencedRoi));
    if (place == places.end()) item.fail(kReferencedRoi, "the number of a ROI in this file");
    std::ranges::move(item.items(kContours), std::back_inserter(contours[place->second]));
  }

  for (std::size_t i = 0; i < set.rois.size(); ++i) read_contours(set.rois[i], contours[i]);
  give_thicknesses(set, slices);
  return set;
}

Structure structure_from_roi(const StructureSet& set, const Roi& roi, const Grid& grid,
                             const std::string& frame_of_reference_uid) {
  if (!frame_of_reference_uid.empty() && roi.frame_of_reference_uid != frame_of_reference_uid) {
    throw InputError(fmt::format(
        "{}: \"{}\" is drawn in the frame of reference {}, but the image is in {}; use the structure set "
        "that belongs to this image",
        set.name, roi.name, roi.frame_of_reference_uid.empty() ? "(not stated)" : roi.frame_of_reference_uid,
        frame_of_reference_uid));
  }
  if (!roi.no_volume.empty())
    throw InputError(fmt::format("{}: \"{}\" {}", set.name, roi.name, roi.no_volume));
  return structure_from_contours(roi.name, roi.stack, grid);
}

}  // namespace voxgray
