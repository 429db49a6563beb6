#include "geometry/revolved_solid.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace voxgray {

double RevolvedSolid::squared_radius(double height) const {
  if (shape == Shape::kSphere) return std::max(square(radii[0]) - square(height - centre), 0.0);
  return square(std::lerp(radii[0], radii[1], (height - z[0]) / (z[1] - z[0])));
}

bool RevolvedSolid::holds(Vec3d point) const {
  if (point.z < z[0] || point.z > z[1] || square(point.x) + square(point.y) > squared_radius(point.z))
    return false;
  if (!sector) return true;
  const auto [from, to] = *sector;
  const double from_middle = std::atan2(point.y, point.x) / kRadiansPerDegree - (from + to) / 2;
  return std::abs(std::remainder(from_middle, 360.0)) <= (to - from) / 2;
}

Hull hull_of(std::span<const RevolvedSolid> solids) {
  Hull hull{solids.front().z};
  for (const RevolvedSolid& solid : solids) {
    hull.z = {std::min(hull.z[0], solid.z[0]), std::max(hull.z[1], solid.z[1])};
    for (const double height : {solid.z[0], solid.z[1], std::clamp(solid.centre, solid.z[0], solid.z[1])})
      hull.radius = std::max(hull.radius, std::sqrt(solid.squared_radius(height)));
  }
  return hull;
}

const RevolvedSolid* solid_at(std::span<const RevolvedSolid> solids, const Pose& pose, Vec3d point) {
  const auto [axis, first, second] = axes_along(pose.direction, pose.turn);
  const Vec3d offset = point - pose.position;
  const Vec3d own{dot(offset, first), dot(offset, second), dot(offset, axis)};
  for (const RevolvedSolid& solid : std::views::reverse(solids)) {
    if (solid.holds(own)) return &solid;
  }
  return nullptr;
}

}  // namespace voxgray
