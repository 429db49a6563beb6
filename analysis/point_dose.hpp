#pragma once

#include <optional>
#include <span>

#include "geometry/grid.hpp"

namespace voxgray {

struct PointDose {
  double dose = 0;
  double uncertainty = 0;  // relative; an upper bound, which takes the voxels' noise as wholly correlated
};

/// Interpolated between the centres of the eight voxels around a point; nothing if it is outside the grid.
std::optional<PointDose> dose_at_point(const Grid& grid, std::span<const float> dose,
                                       std::span<const float> uncertainty, Vec3d point);

}  // namespace voxgray
