#pragma once

#include <optional>

#include "engine/sources/sampled.hpp"

/// A rectangular beam, parallel or divergent. It has sharp edges, and travels through vacuum to the phantom.
namespace voxgray {

/// Unit vectors along a beam, and along the two sides of its field.
struct BeamAxes {
  Vec3d axis, first, second;
};

BeamAxes axes_of(const Beam& beam);

EmitterTables make_emitter(const Beam& beam, const Grid& grid);
Reach reach_of(const Beam& beam, const Grid& grid);

inline std::optional<double> cell_width(const Beam& /*beam*/) {
  return std::nullopt;
}

}  // namespace voxgray
