#pragma once

#include "io/beams/rtplan.hpp"

namespace voxgray {

/// Gives a beam its energy, isocentre, leaves and control points. Throws InputError.
void read_control_points(const DicomElements& item, double meterset, RtBeam& beam);

}  // namespace voxgray
