#include "engine/sources/field_cone.hpp"

#include <algorithm>

#include "core/constants.hpp"

namespace voxgray {
namespace {

/// The s of the direction with the angle α that meets the plane at y.
double sine_towards(double y, double angle) {
  const double tangent = y * std::cos(angle);
  return tangent / std::hypot(1.0, tangent);
}

}  // namespace

FieldCone FieldCone::through(std::array<double, 2> x, std::array<double, 2> y, bool round) {
  const double first = std::atan(x[0]), last = std::atan(x[1]);
  double least = 1, most = -1;
  for (const double angle : {first, last, std::clamp(0.0, first, last)}) {
    least = std::min(least, sine_towards(y[0], angle));
    most = std::max(most, sine_towards(y[1], angle));
  }
  return {static_cast<float>(first),
          static_cast<float>(last),
          static_cast<float>(least),
          static_cast<float>(most),
          static_cast<float>((x[0] + x[1]) / 2),
          static_cast<float>((y[0] + y[1]) / 2),
          static_cast<float>((x[1] - x[0]) / 2),
          static_cast<float>((y[1] - y[0]) / 2),
          round};
}

// The midpoint rule, with the nodes in α closer together at the ends, where an ellipse's side is steep.
double FieldCone::integral(const std::function<double(double, double)>& function) const {
  constexpr int kAngles = 512, kSines = 4;
  const double middle = (double{first_angle} + last_angle) / 2, half = (double{last_angle} - first_angle) / 2;
  double sum = 0;
  for (int i = 0; i < kAngles; ++i) {
    const double phase = kPi * (i + 0.5) / kAngles;
    const double angle = middle + half * std::cos(phase);
    const double x = round ? (std::tan(angle) - centre_x) / half_x : 0;
    const double height = half_y * std::sqrt(std::max(1 - x * x, 0.0));
    const double low = sine_towards(centre_y - height, angle), high = sine_towards(centre_y + height, angle);
    for (int j = 0; j < kSines; ++j)
      sum += std::sin(phase) * (high - low) * function(angle, std::lerp(low, high, (j + 0.5) / kSines));
  }
  return sum * half * kPi / (kAngles * kSines);
}

double FieldCone::solid_angle() const {
  return integral([](double /*angle*/, double /*sine*/) { return 1.0; });
}

double FieldCone::drawn_solid_angle() const {
  return (double{last_angle} - first_angle) * (double{last_sine} - first_sine);
}

}  // namespace voxgray
