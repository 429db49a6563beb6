#include "tests/physics/chi_square.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>

namespace voxgray::test {
namespace {

constexpr double kLeastExpected = 20;

/// Two-point Gauss rule, which never touches the ends, where densities may be singular.
double interval_integral(double from, double to, const Function& function) {
  const double middle = (from + to) / 2;
  const double offset = (to - from) / (2 * std::sqrt(3.0));
  return (to - from) / 2 * (function(middle - offset) + function(middle + offset));
}

std::vector<double> bin_probabilities() {
  std::vector<double> cuts;
  for (int i = 1; i < 40; ++i) cuts.push_back(i / 40.0);
  for (const double tail : {1e-2, 3e-3, 1e-3, 3e-4, 1e-4}) cuts.insert(cuts.end(), {tail, 1 - tail});
  std::ranges::sort(cuts);
  return cuts;
}

}  // namespace

std::vector<double> crowded_points(double from, double to) {
  std::vector<double> points{from};
  for (int i = -1400; i <= 1400; ++i) points.push_back(from + (to - from) / (1 + std::exp(-0.02 * i)));
  points.push_back(to);
  return points;
}

double integral(double from, double to, const Function& function) {
  const std::vector<double> points = crowded_points(from, to);
  double sum = 0;
  for (std::size_t i = 1; i < points.size(); ++i) {
    if (points[i] > points[i - 1]) sum += interval_integral(points[i - 1], points[i], function);
  }
  return sum;
}

Distribution from_density(double from, double to, const Function& density) {
  Distribution distribution{crowded_points(from, to), {0}};
  auto& [points, cumulative] = distribution;
  for (std::size_t i = 1; i < points.size(); ++i) {
    cumulative.push_back(cumulative.back() + interval_integral(points[i - 1], points[i], density));
  }
  const double total = cumulative.back();
  for (double& probability : cumulative) probability /= total;
  return distribution;
}

double chi_square_tail(double chi_square, int degrees_of_freedom) {
  // The upper incomplete gamma function, by its recurrence from order 1/2 or 1.
  const double x = chi_square / 2;
  const bool odd = degrees_of_freedom % 2 == 1;
  double tail = odd ? std::erfc(std::sqrt(x)) : std::exp(-x);
  for (int twice = odd ? 1 : 2; twice < degrees_of_freedom; twice += 2) {
    tail += std::exp(twice / 2.0 * std::log(x) - x - std::lgamma(twice / 2.0 + 1));
  }
  return tail;
}

testing::AssertionResult counts_fit(const std::vector<double>& counts, const std::vector<double>& weights) {
  struct Bin {
    std::size_t first = 0;
    double observed = 0, expected = 0;

    [[nodiscard]] double chi_square() const {
      return (observed - expected) * (observed - expected) / expected;
    }
  };
  const double scale =
      std::reduce(counts.begin(), counts.end()) / std::reduce(weights.begin(), weights.end());
  std::vector<Bin> bins;
  Bin pool;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (weights[i] == 0 && counts[i] > 0) return testing::AssertionFailure() << "impossible bin " << i;
    pool.observed += counts[i];
    pool.expected += scale * weights[i];
    if (pool.expected >= kLeastExpected) bins.push_back(std::exchange(pool, Bin{.first = i + 1}));
  }
  if (bins.size() < 2) return testing::AssertionFailure() << "too few counts for a test";
  bins.back().observed += pool.observed;
  bins.back().expected += pool.expected;

  double chi_square = 0;
  for (const Bin& bin : bins) chi_square += bin.chi_square();
  const int degrees = static_cast<int>(bins.size()) - 1;
  if (chi_square_tail(chi_square, degrees) > kSignificance) return testing::AssertionSuccess();
  const Bin worst = std::ranges::max(bins, {}, &Bin::chi_square);
  return testing::AssertionFailure() << "χ² is " << std::round(chi_square) << " for " << degrees
                                     << " degrees of freedom; bin " << worst.first << " holds "
                                     << worst.observed << " for " << std::round(worst.expected)
                                     << " expected";
}

testing::AssertionResult samples_fit(const Distribution& distribution,
                                     const std::function<double()>& sample) {
  const auto& [points, cumulative] = distribution;
  std::vector<double> edges;
  std::vector<double> weights;
  double below = 0;
  std::size_t i = 1;
  for (const double cut : bin_probabilities()) {
    if (cut <= below) continue;
    while (i + 1 < points.size() && cumulative[i] < cut) ++i;
    if (cumulative[i] >= 1) break;
    edges.push_back(points[i]);
    weights.push_back(cumulative[i] - below);
    below = cumulative[i];
  }
  weights.push_back(1 - below);

  const double rounding = 1e-6 * std::max(std::abs(points.front()), std::abs(points.back()));
  std::vector<double> counts(weights.size());
  for (int n = 0; n < kSamples; ++n) {
    const double value = sample();
    if (!(value >= points.front() - rounding && value <= points.back() + rounding)) {
      return testing::AssertionFailure()
             << value << " is outside the range from " << points.front() << " to " << points.back();
    }
    ++counts[std::ranges::lower_bound(edges, value) - edges.begin()];
  }
  return counts_fit(counts, weights);
}

}  // namespace voxgray::test
