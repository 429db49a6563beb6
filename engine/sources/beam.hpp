#pragma once

#include <optional>

#include "engine/sources/sampled.hpp"
#include "geometry/pose.hpp"

/// A rectangular beam, parallel or divergent. It has sharp edges, and travels through vacuum to the phantom.
namespace voxgray {

/// Unit vectors along a beam, and along the two sides of its field.
inline Axes axes_of(const Beam& beam) {
  return axes_along(beam.direction, beam.turn);
}

/// A parallel beam is the same from any distance, so it starts just before the phantom, where a float
/// resolves the voxels. A divergent one starts at its focus.
Vec3d start_of(const Beam& beam, const Grid& grid);

EmitterTables make_emitter(const Beam& beam, const Grid& grid);
Reach reach_of(const Beam& beam, const Grid& grid);

inline std::optional<double> cell_width(const Beam& /*beam*/) {
  return std::nullopt;
}

}  // namespace voxgray
