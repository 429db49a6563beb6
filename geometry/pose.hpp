#pragma once

#include <cmath>

#include "core/angles.hpp"
#include "core/vec3.hpp"

/// How a beam, a capsule or an applicator lies in the patient's coordinates.
namespace voxgray {

/// Unit vectors along an axis and across it. `first`, `second` and `axis` are right-handed.
struct Axes {
  Vec3d axis, first, second;
};

/// Without a turn, `first` is the part of +x that is normal to the direction, or +y for a direction along x.
/// A turn, in degrees, takes it towards `second`.
inline Axes axes_along(Vec3d direction, double turn = 0) {
  const Vec3d axis = normalized(direction);
  // This form keeps its digits for an axis almost along x.
  const double off_x = std::hypot(axis.y, axis.z);
  const Vec3d first =
      off_x > 0 ? Vec3d{off_x, -axis.x * axis.y / off_x, -axis.x * axis.z / off_x} : Vec3d{0, 1, 0};
  const Vec3d second = cross(axis, first);
  if (turn == 0) return {axis, first, second};
  const double cosine = std::cos(kRadiansPerDegree * turn);
  const double sine = std::sin(kRadiansPerDegree * turn);
  return {axis, cosine * first + sine * second, cosine * second - sine * first};
}

struct Pose {
  Vec3d position;
  Vec3d direction{0, 0, 1};  // of any length but zero
  double turn = 0;           // degrees about it

  bool operator==(const Pose&) const = default;
};

}  // namespace voxgray
