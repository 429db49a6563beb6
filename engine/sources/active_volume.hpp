#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "core/elementary.hpp"
#include "core/random.hpp"
#include "engine/sources/alias_table.hpp"
#include "geometry/revolved_solid.hpp"

/// Where a capsule's decays happen. At any height, what later solids leave of an active one is a ring. So the
/// active volume is cut into thin rings, which can be sampled directly however little a coating is of its
/// core.
namespace voxgray {

struct ActiveRing {
  float z1, z2;
  float inner1, inner2, outer1, outer2;  // the squares of its radii at those two heights
  AliasColumn column;
};

/// With the columns of an alias table by volume. Empty if nothing is left of the active solids.
std::vector<ActiveRing> active_rings(std::span<const RevolvedSolid> solids);

/// A point that is uniform in the rings, in the capsule's coordinates.
HOST_DEVICE Vec3 point_in_rings(const ActiveRing* rings, std::uint32_t count, RandomBlock words) {
  const AliasDraw draw(count, words.a);
  const AliasColumn column = rings[draw.column].column;
  const ActiveRing& ring = rings[draw.rest > column.keep ? column.alias : draw.column];
  const float height = uniform(words.b);
  const float radius = std::sqrt(
      mix(mix(ring.inner1, ring.inner2, height), mix(ring.outer1, ring.outer2, height), uniform(words.c)));
  const CirclePoint<float> circle = point_on_circle(uniform(words.d));
  return {radius * circle.cosine, radius * circle.sine, mix(ring.z1, ring.z2, height)};
}

}  // namespace voxgray
