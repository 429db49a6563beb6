#include "engine/sources/active_volume.hpp"

#include <algorithm>
#include <set>

namespace voxgray {
namespace {

/// The squares of the inner and the outer radius of what is left of a solid at a height. `middle` is a height
/// that lies between the same ends of solids, and on none.
std::array<double, 2> ring_left(std::span<const RevolvedSolid> solids, std::size_t index, double height,
                                double middle) {
  const auto squared_radius = [&](const RevolvedSolid& solid) {
    return middle > solid.z[0] && middle < solid.z[1] ? solid.squared_radius(height) : 0;
  };
  const double outer = squared_radius(solids[index]);
  double inner = 0;
  for (const RevolvedSolid& later : solids.subspan(index + 1)) inner = std::max(inner, squared_radius(later));
  return {std::min(inner, outer), outer};
}

}  // namespace

// A ring's area is taken as even along it, and its squared radii as straight lines. That is exact for
// cylinders, and moves a decay in a cone or a sphere by a small part of a ring's height.
std::vector<ActiveRing> active_rings(std::span<const RevolvedSolid> solids) {
  constexpr int kRingsBetweenEnds = 64;
  std::set<double> ends;
  for (const RevolvedSolid& solid : solids) ends.insert(solid.z.begin(), solid.z.end());
  const std::vector<double> heights(ends.begin(), ends.end());

  std::vector<ActiveRing> rings;
  std::vector<double> volumes;
  for (std::size_t index = 0; index < solids.size(); ++index) {
    for (std::size_t end = 1; end < heights.size() && solids[index].active; ++end) {
      const double step = (heights[end] - heights[end - 1]) / kRingsBetweenEnds;
      for (int i = 0; i < kRingsBetweenEnds; ++i) {
        const double z1 = heights[end - 1] + i * step, z2 = z1 + step, middle = z1 + step / 2;
        const auto [inner1, outer1] = ring_left(solids, index, z1, middle);
        const auto [inner2, outer2] = ring_left(solids, index, z2, middle);
        const auto [inner, outer] = ring_left(solids, index, middle, middle);
        if (outer == inner) continue;
        volumes.push_back(step * (outer - inner));
        rings.push_back({static_cast<float>(z1),
                         static_cast<float>(z2),
                         static_cast<float>(inner1),
                         static_cast<float>(inner2),
                         static_cast<float>(outer1),
                         static_cast<float>(outer2),
                         {}});
      }
    }
  }
  if (rings.empty()) return rings;
  const std::vector<AliasColumn> columns = make_alias_table(volumes);
  for (std::size_t i = 0; i < rings.size(); ++i) rings[i].column = columns[i];
  return rings;
}

}  // namespace voxgray
