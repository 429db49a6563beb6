#pragma once

#include <array>
#include <cmath>
#include <functional>

#include "core/elementary.hpp"
#include "core/vec3.hpp"

namespace voxgray {

/// The directions from a point through a rectangle or an ellipse, which need not be centred. The plane is
/// z = 1, so its coordinates x and y are tangents.
///
/// A direction is named by its angle α from the plane x = 0, and its component s along y. Then dΩ = dα ds. So
/// α and s are drawn uniformly within their bounds, and a direction that misses the field is drawn again.
struct FieldCone {
  /// Fields whose bounds are much larger than they are, such as thin strips far off the axis, are refused.
  static constexpr double kLeastEfficiency = 0.005;
  /// With that efficiency, so many draws all miss with a chance of e⁻⁵⁰.
  static constexpr int kMostDraws = 10'000;

  float first_angle, last_angle, first_sine, last_sine;
  float centre_x, centre_y, half_x, half_y;
  bool round;

  /// From the field's edges, as tangents.
  static FieldCone through(std::array<double, 2> x, std::array<double, 2> y, bool round);

  /// From two uniform numbers, of which the first gives α. Returns whether the direction is in the field.
  HOST_DEVICE bool draw(float u, float v, Vec3& direction) const {
    const float sine = precise_sine(mix(first_angle, last_angle, u));
    const float along_y = mix(first_sine, last_sine, v);
    const float rest = std::sqrt(1 - along_y * along_y);
    direction = {sine * rest, along_y, std::sqrt(larger(1 - sine * sine, 0.0f)) * rest};
    const float x = round ? (direction.x / direction.z - centre_x) / half_x : 0;
    const float y = (direction.y / direction.z - centre_y) / half_y;
    return x * x + y * y <= 1;
  }

  /// The integral of function(α, s) over the field's solid angle.
  [[nodiscard]] double integral(const std::function<double(double angle, double sine)>& function) const;
  [[nodiscard]] double solid_angle() const;
  /// That of the bounds.
  [[nodiscard]] double drawn_solid_angle() const;
};

}  // namespace voxgray
