#pragma once

#include <optional>

#include "formats/dicom/dicom_frames.hpp"

namespace voxgray {

/// What a CT's slice says of how it was scanned (DICOM PS3.3, C.8.2.1 and C.8.15.3). A value that is missing,
/// malformed or not above zero is unset: it matters only to a source that asks for it.
struct SliceExposure {
  double z = 0;                                                             // mm, of the slice's first pixel
  std::optional<double> voltage, tube_current, ctdi_vol;                    // kV, mA, mGy
  std::optional<double> source_distance, collimation, collection_diameter;  // mm
  std::optional<double> pitch, tilt;                                        // the tilt's size in degrees
};

SliceExposure read_exposure(const DicomFrame& frame, const Slice& slice);

}  // namespace voxgray
