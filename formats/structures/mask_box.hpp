#pragma once

#include <string>
#include <vector>

#include "geometry/grid.hpp"
#include "geometry/lattice.hpp"
#include "geometry/structure.hpp"

/// Moves a structure's mask, from whichever file, onto the grid of a phantom or a dose.
namespace voxgray {

/// A box of a mask's own voxels that holds one structure. It may be oblique, sheared and uneven.
struct MaskBox {
  Lattice lattice;
  std::vector<float> inside;  // the share of each voxel, 0 to 1; empty if the mask marks none
};

/// The structure that a mask makes on `grid`. Overlaps are exact for an even box along the patient's axes.
/// Any other is sampled as resample() samples a CT, so a mask that was drawn on a tilted CT covers the very
/// tissue that it marks.
Structure structure_from_box(std::string name, MaskBox box, const Grid& grid);

/// About how many voxels that structure will have, by the volume of a sample of the mask's voxels. It errs
/// low for a structure that is thinner than the grid's voxels.
std::size_t estimate_voxels(const MaskBox& box, const Grid& grid);

/// About the bytes that structure_from_box needs while it works, beside those of the structure.
std::size_t working_bytes(const MaskBox& box, const Grid& grid);

}  // namespace voxgray
