#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace voxgray {

/// The chance that a normal deviate lies more than `z` standard deviations from its mean, on either side.
inline double two_sided_tail(double z) {
  return std::erfc(z / std::numbers::sqrt2);
}

/// The inverse of two_sided_tail, by bisection.
inline double critical_z(double chance) {
  double low = 0;
  double high = 40;
  for (int step = 0; step < 60; ++step) {
    const double middle = (low + high) / 2;
    (two_sided_tail(middle) > chance ? low : high) = middle;
  }
  return high;
}

/// The upper of two middle values; zero if there are none.
inline double median(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

}  // namespace voxgray
