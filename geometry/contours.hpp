#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/vec3.hpp"
#include "geometry/grid.hpp"
#include "geometry/structure.hpp"

/// From closed planar contours to voxels. The conventions are in docs/reports.md.
namespace voxgray {

/// Closed by an edge from the last point to the first.
using Contour = std::vector<Vec3d>;

/// Contours on one plane, drawn out along z. A point is inside if an odd number of them enclose it.
struct Slab {
  double z = 0;  // of the plane, at x = y = 0
  double below = 0, above = 0;
  std::vector<Contour> contours;
};

/// Slabs in ascending order, on the planes z + slope_x x + slope_y y. A tilted gantry gives them a slope.
struct ContourStack {
  double slope_x = 0, slope_y = 0;
  std::vector<Slab> slabs;

  [[nodiscard]] bool tilted() const { return slope_x != 0 || slope_y != 0; }
};

/// Sorts contours into slabs, as yet without thickness, and drops those that repeat another or enclose
/// nothing. Throws InputError unless they lie on parallel planes within 45° of the axial one.
ContourStack stack_contours(std::vector<Contour> contours);

/// `slices` are the z of all slices known: those of other structures, and the image's. Throws
/// InputError for a plane with no slice near enough to tell its thickness.
void set_thicknesses(ContourStack& stack, std::span<const double> slices);

Structure structure_from_contours(std::string name, const ContourStack& stack, const Grid& grid);

}  // namespace voxgray
