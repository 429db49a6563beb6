#include "formats/ct/exposure.hpp"

#include <cmath>

#include "core/errors.hpp"

namespace voxgray {
namespace {

constexpr DicomTag kVoltage{0x0018, 0x0060, "KVP"};
constexpr DicomTag kCollectionDiameter{0x0018, 0x0090, "DataCollectionDiameter"};
constexpr DicomTag kSourceToPatient{0x0018, 0x1111, "DistanceSourceToPatient"};
constexpr DicomTag kTilt{0x0018, 0x1120, "GantryDetectorTilt"};
constexpr DicomTag kTubeCurrent{0x0018, 0x1151, "XRayTubeCurrent"};
constexpr DicomTag kCollimation{0x0018, 0x9307, "TotalCollimationWidth"};
constexpr DicomTag kPitch{0x0018, 0x9311, "SpiralPitchFactor"};
constexpr DicomTag kExactTubeCurrent{0x0018, 0x9330, "XRayTubeCurrentInmA"};
constexpr DicomTag kSourceToCentre{0x0018, 0x9335, "DistanceSourceToDataCollectionCenter"};
constexpr DicomTag kCtdiVol{0x0018, 0x9345, "CTDIvol"};

// The functional groups that hold them in an enhanced CT.
constexpr DicomTag kAcquisitionDetails{0x0018, 0x9304, "CTAcquisitionDetailsSequence"};
constexpr DicomTag kTableDynamics{0x0018, 0x9308, "CTTableDynamicsSequence"};
constexpr DicomTag kCtGeometry{0x0018, 0x9312, "CTGeometrySequence"};
constexpr DicomTag kCtExposure{0x0018, 0x9321, "CTExposureSequence"};
constexpr DicomTag kXRayDetails{0x0018, 0x9325, "CTXRayDetailsSequence"};

}  // namespace

SliceExposure read_exposure(const DicomFrame& frame, const Slice& slice) {
  const auto value = [&](const DicomTag& group, const DicomTag& tag, auto read) -> std::optional<double> {
    try {
      const DicomElements elements = frame.group(group);
      const double number = elements.has(tag) ? (elements.*read)(tag) : 0;
      const double size = tag.element == kTilt.element ? std::abs(number) : number;
      if (size > 0) return size;
    } catch (const InputError&) {
      return std::nullopt;
    }
    return std::nullopt;
  };
  constexpr auto kText = &DicomElements::number;
  constexpr auto kBinary = &DicomElements::real;
  const std::optional<double> current = value(kCtExposure, kExactTubeCurrent, kBinary);
  const std::optional<double> distance = value(kCtGeometry, kSourceToCentre, kBinary);
  return {.z = slice.position.z,
          .voltage = value(kXRayDetails, kVoltage, kText),
          .tube_current = current ? current : value(kCtExposure, kTubeCurrent, kText),
          .ctdi_vol = value(kCtExposure, kCtdiVol, kBinary),
          .source_distance = distance ? distance : value(kCtGeometry, kSourceToPatient, kText),
          .collimation = value(kAcquisitionDetails, kCollimation, kBinary),
          .collection_diameter = value(kAcquisitionDetails, kCollectionDiameter, kText),
          .pitch = value(kTableDynamics, kPitch, kBinary),
          .tilt = value(kAcquisitionDetails, kTilt, kText)};
}

}  // namespace voxgray
