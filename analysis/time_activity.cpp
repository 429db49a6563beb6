#include "analysis/time_activity.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace voxgray {
namespace {

bool falls(double from, double to) {
  return to > 0 && to < from;
}

/// The mean activity of an interval.
double mean_between(double from, double to) {
  return falls(from, to) ? (from - to) / std::log1p((from - to) / to) : (from + to) / 2;
}

double initial_activity(std::span<const double> times, std::span<const double> activities) {
  const double first = activities[0];
  const double second = activities[1];
  const double intervals = times[0] / (times[1] - times[0]);
  const double initial = falls(first, second) ? first * std::pow(first / second, intervals)
                                              : first + (first - second) * intervals;
  return std::clamp(initial, 0.0, CurveRule::kMaxInitialRatio * first);
}

}  // namespace

double decays_per_becquerel(double rate, std::optional<double> duration) {
  return duration ? -std::expm1(-rate * *duration) / rate : 1 / rate;
}

CurveIntegral integrate_curve(std::span<const double> times, std::span<const double> activities,
                              const CurveRule& rule) {
  CurveIntegral integral;
  const double initial = rule.uptake == Uptake::kInstant ? initial_activity(times, activities) : 0;
  integral.before = times[0] * mean_between(initial, activities[0]);
  const std::size_t last = times.size() - 1;
  for (std::size_t i = 0; i < last; ++i)
    integral.between += (times[i + 1] - times[i]) * mean_between(activities[i], activities[i + 1]);
  const double own_rate =
      falls(activities[last - 1], activities[last])
          ? std::log(activities[last - 1] / activities[last]) / (times[last] - times[last - 1])
          : 0;
  integral.after = activities[last] / rule.tail_rate.value_or(std::max(own_rate, rule.physical_rate));
  return integral;
}

}  // namespace voxgray
