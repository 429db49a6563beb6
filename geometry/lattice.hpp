#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "core/vec3.hpp"
#include "geometry/grid.hpp"
#include "geometry/shapes.hpp"

namespace voxgray {

struct LatticeAxis {
  Vec3d direction;            // a unit vector
  std::vector<double> edges;  // ascending distances from the lattice's origin
  double spacing = 0;         // if the cells are equal and the first is centred on the origin; else 0

  static LatticeAxis even(Vec3d direction, std::size_t size, double spacing);

  [[nodiscard]] std::size_t size() const { return edges.size() - 1; }
  [[nodiscard]] double width(std::size_t cell) const { return edges[cell + 1] - edges[cell]; }
  [[nodiscard]] std::size_t median_cell() const;
  [[nodiscard]] double median_width() const { return spacing > 0 ? spacing : width(median_cell()); }
};

/// The voxels of a scan as they were stored, with the first axis running fastest. Axes may be flipped,
/// oblique or, after a gantry tilt, sheared, and cells may be uneven.
struct Lattice {
  Vec3d origin;
  std::array<LatticeAxis, 3> axes;

  /// From the first voxel's centre, and the steps to the next along each axis.
  static Lattice even(Vec3d origin, const std::array<Vec3d, 3>& steps, Index3 size);

  [[nodiscard]] std::size_t voxel_count() const { return axes[0].size() * axes[1].size() * axes[2].size(); }
  /// The signed volume that the three directions span.
  [[nodiscard]] double determinant() const {
    return dot(axes[0].direction, cross(axes[1].direction, axes[2].direction));
  }
  [[nodiscard]] Box bounds() const;
  [[nodiscard]] bool is_even() const;
  /// Whether each axis lies along one of the patient's.
  [[nodiscard]] bool is_upright() const;
};

/// A unit vector, without the parts under 10⁻⁴ that a header's rounding leaves.
Vec3d clean_direction(Vec3d vector);

/// The smallest grid that covers the lattice, or its part within `crop`. With a spacing other than the
/// lattice's own it begins at their lowest corner. Otherwise it takes over the lattice's voxels, or the
/// median one of uneven cells. Throws InputError if nothing is left, or the grid is beyond Phantom's limits.
Grid covering_grid(const Lattice& lattice, const std::optional<Vec3d>& spacing,
                   const std::optional<Box>& crop);

}  // namespace voxgray
