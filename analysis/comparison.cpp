#include "analysis/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/common_bins.hpp"
#include "analysis/difference_noise.hpp"
#include "analysis/statistics.hpp"
#include "core/errors.hpp"

namespace voxgray {
namespace {

/// The level is shared between the mean and the bins by Bonferroni's rule, which holds under any correlation.
constexpr double kLevelPerPart = kSignificanceLevel / 2;

/// Two doses on the same bins.
struct Pair {
  DoseMap reference, evaluated;

  [[nodiscard]] std::size_t count() const { return reference.dose.size(); }
  [[nodiscard]] double difference(std::size_t bin) const {
    return static_cast<double>(evaluated.dose[bin]) - reference.dose[bin];
  }
};

void check_units(const Pair& pair) {
  const auto& [reference, evaluated] = pair;
  const double integral = reference.integral();
  if (integral == 0) throw InputError(fmt::format("{} has no dose where the grids overlap", reference.name));
  check_same_unit(reference, evaluated, evaluated.integral() / integral);
}

/// The dose of the bin that is most surely high. A spike of noise, as in air, would widen the tolerance.
template <class Dose, class Sigma>
double surest_maximum(std::size_t count, Dose dose, Sigma sigma) {
  // The rank is five sigma below the dose on a log scale, so any bin with dose ranks above an empty one.
  double best_rank = 0;
  double maximum = 0;
  for (std::size_t bin = 0; bin < count; ++bin) {
    const double value = dose(bin);
    if (value <= best_rank) continue;
    const double rank = value * std::exp(-5 * std::min(1.0, sigma(bin) / value));
    if (rank > best_rank) {
      best_rank = rank;
      maximum = value;
    }
  }
  return maximum;
}

/// A difference in standard deviations. Between exact doses any difference is infinite.
double deviations(double difference, double sigma) {
  return difference == 0 ? 0 : std::abs(difference) / sigma;
}

/// Every bin counts, not only those above the threshold: noise has a say in which those are.
double bin_z(const Pair& pair) {
  return critical_z(kLevelPerPart / static_cast<double>(pair.count()));
}

/// Returns the chance of so large a difference in any bin.
double compare_bins(const Pair& pair, const DifferenceNoise& noise, Comparison& result) {
  const double z = bin_z(pair);
  double largest_deviation = 0;
  for (std::size_t bin = 0; bin < pair.count(); ++bin) {
    const double higher = std::max(pair.reference.dose[bin], pair.evaluated.dose[bin]);
    if (higher == 0 || higher < result.tolerances.threshold * result.maximum) continue;
    const double value = pair.difference(bin) / result.maximum;
    const double sigma = noise.sigma(bin) / result.maximum;
    result.rms_difference += value * value;
    result.rms_noise += sigma * sigma;
    if (!noise.testable(bin)) {
      ++result.noisy_bins;
      continue;
    }
    ++result.tested_bins;
    const Difference difference{value, z * sigma};
    if (std::abs(value) > result.bin_limit(difference.allowance)) ++result.failed_bins;
    if (!result.worst_bin || difference.excess() > result.worst_bin->excess()) {
      result.worst_bin = {difference, pair.reference.edges.centre(bin)};
    }
    largest_deviation = std::max(largest_deviation, deviations(value, sigma));
  }
  const auto bins = static_cast<double>(result.tested_bins + result.noisy_bins);
  result.rms_difference = std::sqrt(result.rms_difference / bins);
  result.rms_noise = std::sqrt(result.rms_noise / bins);
  return static_cast<double>(pair.count()) * two_sided_tail(largest_deviation);
}

/// Returns the chance of so large a difference in the mean.
double compare_means(const Pair& pair, const DifferenceNoise& noise, Comparison& result) {
  const double peak = surest_maximum(
      pair.count(), [&](std::size_t bin) { return noise.pooled_dose(bin); },
      [&](std::size_t bin) { return std::min(pair.reference.sigma_at(bin), pair.evaluated.sigma_at(bin)); });
  double dose = 0;
  double difference = 0;
  double sigma = 0;  // summed, not in quadrature: the bins share histories
  std::vector<double> sigmas;
  for (std::size_t bin = 0; bin < pair.count(); ++bin) {
    if (noise.pooled_dose(bin) < peak / 2) continue;
    const double volume = pair.reference.edges.volume(bin);
    sigmas.push_back(noise.sigma(bin));
    dose += volume * pair.reference.dose[bin];
    difference += volume * pair.difference(bin);
    sigma += volume * sigmas.back();
  }
  // A reference that is empty there has no mean to relate to; the evaluated one serves.
  const double scale = dose > 0 ? dose : difference;
  result.mean = {difference / scale, critical_z(kLevelPerPart) * sigma / scale};
  result.typical_allowance = bin_z(pair) * median(std::move(sigmas)) / result.maximum;
  return two_sided_tail(deviations(difference, sigma));
}

void add_notes(const DoseMap& whole, const DoseMap& binned, std::vector<std::string>& notes) {
  if (whole.sigma.empty())
    notes.push_back(fmt::format("{} has no uncertainty and is taken as exact", whole.name));
  if (const double covered = binned.integral() / whole.integral(); covered < 0.99) {
    notes.push_back(
        fmt::format("only {:.3g} % of the dose in {} lies in the common bins", 100 * covered, whole.name));
  }
}

}  // namespace

Comparison compare_doses(const DoseMap& reference, const DoseMap& evaluated, const Tolerances& tolerances) {
  const auto [edges, aligned] = common_bins(reference, evaluated);
  const Pair pair{average_into(reference, edges), average_into(evaluated, edges)};
  check_units(pair);

  Comparison result;
  result.tolerances = tolerances;
  result.size = {edges.size(0), edges.size(1), edges.size(2)};
  result.maximum = surest_maximum(
      pair.count(), [&](std::size_t bin) { return pair.reference.dose[bin]; },
      [&](std::size_t bin) { return pair.reference.sigma_at(bin); });
  const DifferenceNoise noise(pair.reference, pair.evaluated, tolerances.threshold * result.maximum);
  const double chance = std::min(compare_bins(pair, noise, result), compare_means(pair, noise, result));
  if (!reference.sigma.empty() || !evaluated.sigma.empty()) result.p_value = std::min(1.0, 2 * chance);

  add_notes(reference, pair.reference, result.notes);
  add_notes(evaluated, pair.evaluated, result.notes);
  if (!aligned) {
    result.notes.emplace_back(
        "the grids' edges do not line up, so averaging alone gives differences in steep gradients");
  }
  return result;
}

}  // namespace voxgray
