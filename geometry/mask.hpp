#pragma once

#include <span>
#include <string>

#include "geometry/grid.hpp"
#include "geometry/structure.hpp"

namespace voxgray {

/// `inside` is the share, 0 to 1, of each voxel of `mask_grid` that belongs to the structure. Voxels are
/// boxes and their overlaps are exact, so the volume is conserved.
Structure structure_from_mask(std::string name, const Grid& mask_grid, std::span<const float> inside,
                              const Grid& grid);

}  // namespace voxgray
