#include "analysis/point_dose.hpp"

#include <algorithm>
#include <cmath>

namespace voxgray {

std::optional<PointDose> dose_at_point(const Grid& grid, std::span<const float> dose,
                                       std::span<const float> uncertainty, Vec3d point) {
  if (!grid.holds(point)) return std::nullopt;
  const Vec3d place = (point - grid.origin) / grid.spacing;
  double sum = 0, noise = 0;
  for (int corner = 0; corner < 8; ++corner) {
    Index3 cell;
    double weight = 1;
    for (int i = 0; i < 3; ++i) {
      const double centre = std::floor(place[i]) + (corner >> i & 1);
      weight *= 1 - std::abs(place[i] - centre);
      cell[i] = std::clamp(static_cast<int>(centre), 0, grid.size[i] - 1);
    }
    const std::size_t voxel = grid.index(cell);
    sum += weight * dose[voxel];
    noise += weight * dose[voxel] * uncertainty[voxel];
  }
  return PointDose{sum, sum > 0 ? noise / sum : 1};
}

}  // namespace voxgray
