#pragma once

#include <vector>

#include "engine/air_kerma/ctdi_phantom.hpp"
#include "geometry/structure.hpp"

namespace voxgray {

/// The five rods of a built-in CTDI phantom, in the order of ctdi::kRodNames.
std::vector<Structure> ctdi_rods(CtdiPhantom phantom, const Grid& grid);

}  // namespace voxgray
