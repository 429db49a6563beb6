#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include <gtest/gtest.h>

#include "core/random.hpp"

/// Goodness of fit for the samplers. Nothing here uses the engine's quadrature or tables.
namespace voxgray::test {

using Function = std::function<double(double)>;

inline constexpr int kSamples = 400'000;

/// Bonferroni's correction: up to a thousand right samplers all pass with a probability of 99 %.
inline constexpr double kSignificance = 0.01 / 1000;
/// The two-sided normal quantile of that significance.
inline constexpr double kSigmas = 4.42;

/// The engine's generator with a fixed seed.
class Rng {
 public:
  Rng() = default;
  Rng(const Rng&) = delete;
  Rng& operator=(const Rng&) = delete;

  std::uint32_t operator()() { return words_(); }
  float uniform() { return voxgray::uniform(words_()); }

 private:
  HistoryStream stream_;
  RandomWords words_{stream_, 20261225};
};

/// The probability of a value up to each of the ascending points.
struct Distribution {
  std::vector<double> points, cumulative;
};

/// Points from `from` to `to`, crowded towards both ends to resolve a peak as narrow as 10⁻¹² of the range.
std::vector<double> crowded_points(double from, double to);

double integral(double from, double to, const Function& function);

/// The density need not be normalised.
Distribution from_density(double from, double to, const Function& density);

/// The probability that χ² exceeds this value.
double chi_square_tail(double chi_square, int degrees_of_freedom);

/// Pearson's test. The weights need not be normalised; bins that expect few counts are pooled.
testing::AssertionResult counts_fit(const std::vector<double>& counts, const std::vector<double>& weights);

/// Pearson's test on 40 bins of equal probability, cut finer towards both tails. A sample outside the
/// distribution's range fails.
testing::AssertionResult samples_fit(const Distribution& distribution, const std::function<double()>& sample);

}  // namespace voxgray::test
