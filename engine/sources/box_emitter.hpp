#pragma once

#include <algorithm>
#include <optional>

#include "engine/sources/sampled.hpp"

/// Isotropic emission from a box, or from a point, which is a box of no size. Either may lie outside the
/// phantom, in vacuum. The source has no capsule, and absorbs nothing itself.
namespace voxgray {

EmitterTables make_emitter(const BoxEmitter& box, const Grid& grid);
Reach reach_of(const BoxEmitter& box, const Grid& grid);

inline std::optional<double> cell_width(const BoxEmitter& box) {
  const Vec3d sides = box.max - box.min;
  return std::min({sides.x, sides.y, sides.z});
}

inline EmitterTables make_emitter(const PointEmitter& point, const Grid& grid) {
  return make_emitter(BoxEmitter{point.position, point.position}, grid);
}

inline Reach reach_of(const PointEmitter& point, const Grid& grid) {
  return reach_of(BoxEmitter{point.position, point.position}, grid);
}

inline std::optional<double> cell_width(const PointEmitter& /*point*/) {
  return std::nullopt;
}

}  // namespace voxgray
