#pragma once

#include <cmath>

#include "core/constants.hpp"
#include "core/math.hpp"
#include "core/vec3.hpp"

namespace voxgray {

/// Turns a unit vector by a polar angle and an azimuth of `turn` revolutions, from 0 to 1. Angles are kept
/// as 1 - cos, which holds its precision when they are small. The frame is that of Duff et al. (2017).
HOST_DEVICE Vec3 deflected(Vec3 direction, float one_minus_cos, float turn) {
  const float sine = std::sqrt(larger(one_minus_cos * (2.0f - one_minus_cos), 0.0f));
  const float azimuth = 2 * kPiF * turn - kPiF;
  const float u = sine * std::cos(azimuth);
  const float v = sine * std::sin(azimuth);
  const float sign = std::copysign(1.0f, direction.z);
  const float across = u * direction.x + v * direction.y;
  const float along = 1.0f - one_minus_cos - across / (1.0f + std::abs(direction.z));
  const Vec3 turned{u + along * direction.x, v + along * direction.y,
                    (1.0f - one_minus_cos) * direction.z - sign * across};
  // One Newton step keeps rounding from building up in the length.
  return (1.5f - 0.5f * dot(turned, turned)) * turned;
}

/// From two uniform numbers.
HOST_DEVICE Vec3 isotropic_direction(float polar, float turn) {
  return deflected({0, 0, 1}, 2 * polar, turn);
}

/// The azimuth on the other side.
HOST_DEVICE float opposite_turn(float turn) {
  return turn < 0.5f ? turn + 0.5f : turn - 0.5f;
}

}  // namespace voxgray
