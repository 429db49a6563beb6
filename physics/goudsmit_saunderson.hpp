#pragma once

#include <span>
#include <vector>

#include "physics/quantile_table.hpp"

namespace voxgray {

struct Deflection {
  double unscattered;           // the probability of no collision at all
  QuantileTable one_minus_cos;  // after one or more
};

/// The deflection after many elastic collisions, by the Legendre series of Goudsmit and Saunderson (1940).
/// Short steps need thousands of terms, but the coefficients vary smoothly with the order. So they are found
/// at about a hundred orders only, and the sums over the orders between are done once, here, for all
/// materials and energies.
class GoudsmitSaunderson {
 public:
  /// For steps of at least `least_strength` transport mean free paths.
  explicit GoudsmitSaunderson(double least_strength);

  /// Of the intervals of 1 - cos on which the single-scattering cross section is wanted.
  [[nodiscard]] std::span<const double> edges() const { return edges_; }

  /// The distribution of 1 - cos after `strength` transport mean free paths; its mean cosine is
  /// exp(-strength). The shares are the integrals of (1 - cos) dσ over the intervals, in any unit.
  [[nodiscard]] Deflection deflection(std::span<const double> transport_shares, double strength) const;

 private:
  std::vector<double> edges_;
  std::vector<int> orders_;
  std::vector<std::vector<double>> moments_;  // [order][interval]: the mean of 1 - P
  std::vector<std::vector<double>> sums_;     // [order][edge]: the order's weight in the cumulative series
};

}  // namespace voxgray
