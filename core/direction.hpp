#pragma once

#include "core/constants.hpp"
#include "core/elementary.hpp"
#include "core/math.hpp"
#include "core/vec3.hpp"

/// Directions, which are unit vectors. A polar angle is kept as 1 - cos, which holds its precision when the
/// angle is small. An azimuth is a `turn`, in revolutions from 0 to 1.
namespace voxgray {

/// Turns a direction d by a polar angle θ and an azimuth φ:
///
///   d' = cos θ d + u e₁ + v e₂,   u = sin θ cos φ,   v = sin θ sin φ.
///
/// The unit vectors across d are those of pbrt's CoordinateSystem but for their signs. They need no branch,
/// and have no pole: e₁ = (1 - x²/h, -xy/h, ∓x) and e₂ = (-xy/h, 1 - y²/h, ∓y), with h = 1 + |z| and the sign
/// opposite to z's.
template <Floats Real>
HOST_DEVICE Vector3<Real> deflected(Vector3<Float<Real>> direction, Real one_minus_cos, Float<Real> turn) {
  const Real sine = square_root(larger(one_minus_cos * (2.0f - one_minus_cos), 0.0f));
  const CirclePoint<Real> azimuth = point_on_circle(turn);
  const Real u = sine * azimuth.cosine;
  const Real v = sine * azimuth.sine;
  const Real sign = with_sign_of(1.0f, direction.z);
  const Real across = u * direction.x + v * direction.y;
  const Real along = 1.0f - one_minus_cos - across / (1.0f + magnitude(direction.z));
  const Vector3<Real> turned{u + along * direction.x, v + along * direction.y,
                             (1.0f - one_minus_cos) * direction.z - sign * across};
  // One Newton step towards 1/|d'| keeps rounding from building up in the length.
  return (1.5f - 0.5f * dot(turned, turned)) * turned;
}

/// A direction that is uniform on the sphere, from two uniform numbers.
HOST_DEVICE Vec3 isotropic_direction(float polar, float turn) {
  return deflected({0, 0, 1}, 2 * polar, turn);
}

/// The azimuth on the other side.
HOST_DEVICE float opposite_turn(float turn) {
  return turn < 0.5f ? turn + 0.5f : turn - 0.5f;
}

}  // namespace voxgray
