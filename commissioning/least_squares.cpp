#include "commissioning/least_squares.hpp"

#include <numeric>

namespace voxgray {
namespace {

using Numbers = std::vector<double>;

double inner(const Numbers& a, const Numbers& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// The damped normal equations are positive definite, so elimination needs no pivots.
Numbers damped_step(const std::vector<Numbers>& slopes, const Numbers& residuals, double damping) {
  const std::size_t count = slopes.size();
  std::vector<Numbers> rows(count);
  for (std::size_t i = 0; i < count; ++i) {
    for (const Numbers& other : slopes) rows[i].push_back(inner(slopes[i], other));
    rows[i][i] += damping * (rows[i][i] + 1e-9);
    rows[i].push_back(-inner(slopes[i], residuals));
  }
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t other = 0; other < count; ++other) {
      const double factor = other == i ? 0 : rows[other][i] / rows[i][i];
      for (std::size_t j = i; j <= count; ++j) rows[other][j] -= factor * rows[i][j];
    }
  }
  Numbers step;
  for (std::size_t i = 0; i < count; ++i) step.push_back(rows[i][count] / rows[i][i]);
  return step;
}

}  // namespace

std::vector<double> least_squares(const Residuals& residuals, std::size_t count) {
  constexpr double kDifference = 1e-3;
  Numbers best(count);
  Numbers left = residuals(best);
  double damping = 1e-2;
  for (int round = 0; round < 40; ++round) {
    std::vector<Numbers> slopes;
    for (std::size_t i = 0; i < count; ++i) {
      Numbers moved = best;
      moved[i] += kDifference;
      Numbers& slope = slopes.emplace_back(residuals(moved));
      for (std::size_t k = 0; k < slope.size(); ++k) slope[k] = (slope[k] - left[k]) / kDifference;
    }
    const double before = inner(left, left);
    while (inner(left, left) == before && damping < 1e6) {
      Numbers trial = damped_step(slopes, left, damping);
      for (std::size_t i = 0; i < count; ++i) trial[i] += best[i];
      const Numbers found = residuals(trial);
      const bool better = inner(found, found) < before;
      damping *= better ? 0.1 : 10;
      if (!better) continue;
      best = trial;
      left = found;
    }
    if (inner(left, left) > (1 - 2e-3) * before) break;
  }
  return best;
}

}  // namespace voxgray
