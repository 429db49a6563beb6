#pragma once

#include <cstdint>

#include "core/elementary.hpp"
#include "core/math.hpp"

/// The continuous energy loss of an electron or a positron along a straight segment, and its fluctuation.
namespace voxgray {

/// What a charged particle meets per g/cm². Collisions above the production thresholds are hard. They are
/// counted in `collisions`, and are taken out of the other three.
template <class Real>
struct alignas(kRowAlignment<Real, 4>) ChargedRatesOf {
  Real stopping;    // MeV
  Real scattering;  // transport mean free paths
  Real collisions;  // hard collisions, photons and annihilations
  Real straggling;  // MeV², the variance of the soft losses
};
using ChargedRates = ChargedRatesOf<float>;

/// The slowing down of a charged particle in one medium, from the rates at its energy E and their slopes.
/// The stopping power L is taken as the power law that touches it at E. That has the range and the loss
///
///   R = E / (n L),   ΔE(s) = E [1 - (1 - s/R)^(1/n)],   n = 1 - E L'/L,
///
/// so a flight loses the same energy however the voxel faces cut it up, as the Fano theorem needs. It holds
/// for a path s that is short against R, and for the whole track at low energy. The other rates change
/// linearly along the path. Paths are in g/cm².
template <class Real>
class SlowingDown {
 public:
  HOST_DEVICE SlowingDown(Real energy, ChargedRatesOf<Real> rates, ChargedRatesOf<Real> slopes)
      : energy_(energy),
        rates_(rates),
        range_exponent_(larger(1.0f - energy * slopes.stopping / rates.stopping, kLeastRangeExponent)),
        scattering_growth_(larger(-0.5f * rates.stopping * slopes.scattering / rates.scattering, 0.0f)),
        collisions_growth_(-0.5f * rates.stopping * slopes.collisions) {}

  [[nodiscard]] HOST_DEVICE const ChargedRatesOf<Real>& rates() const { return rates_; }

  /// R, where the power law comes to rest. It is the true range only at low energy; flights at high energy
  /// are far shorter.
  [[nodiscard]] HOST_DEVICE Real range() const { return energy_ / (rates_.stopping * range_exponent_); }

  /// ΔE, for a path within the range. On a short path the power would lose its digits, so there it is the
  /// series to second order, whose error is under 10⁻⁴ of the loss.
  [[nodiscard]] HOST_DEVICE Real mean_loss(Real path) const {
    constexpr float kSeriesBelow = 0.01f;
    const Real share = path / range();
    const Real series = rates_.stopping * path * (1.0f + 0.5f * share * (1.0f - 1.0f / range_exponent_));
    const auto power_law = [&] {
      return energy_ - energy_ * binary_exp(binary_log(larger(1.0f - share, 0.0f)) / range_exponent_);
    };
    return select_lazily(share < kSeriesBelow, [&] { return series; }, power_law);
  }

  /// The transport mean free paths along a path: K(s) = (s/λ₁) / (1 - g s), with g = scattering_growth_. This
  /// form is right to second order in s, and has a simple inverse, which follows.
  [[nodiscard]] HOST_DEVICE Real scattering_along(Real path) const {
    constexpr float kLeastDenominator = 1e-3f;  // only a last flight, which has no hinge, nears the pole
    return rates_.scattering * path / larger(1.0f - scattering_growth_ * path, kLeastDenominator);
  }
  [[nodiscard]] HOST_DEVICE Real path_for_scattering(Real strength) const {
    return strength / (rates_.scattering + scattering_growth_ * strength);
  }

  /// The rate of hard events in the middle of a path.
  [[nodiscard]] HOST_DEVICE Real mean_collision_rate(Real path) const {
    return rates_.collisions + collisions_growth_ * path;
  }

  /// The share of its forward energy flow that scattering leaves to a particle on its way to rest, against
  /// a straight track. With range ∝ Eⁿ and mean cosine ∝ Eᶜ it is (n + 1)/(n + 1 + c), where c = E/(L λ₁).
  [[nodiscard]] HOST_DEVICE Real forward_share() const {
    const Real straight = (range_exponent_ + 1.0f) * rates_.stopping;
    return straight / (straight + rates_.scattering * energy_);
  }

 private:
  /// A guard. Near 1 keV in heavy elements the stopping power rises with energy, and n would near zero.
  static constexpr float kLeastRangeExponent = 0.5f;

  Real energy_;
  ChargedRatesOf<Real> rates_;
  Real range_exponent_;     // n
  Real scattering_growth_;  // half the relative growth of the scattering power, per g/cm²
  Real collisions_growth_;  // half the growth of the rate of hard events, per g/cm²
};

/// Half the largest soft loss. Soft losses W have a spectrum near 1/W², and jumps of this one size have the
/// same skewness for a given variance.
template <Floats Real>
HOST_DEVICE Real straggling_jump(Real energy, Float<Real> threshold) {
  return 0.5f * smaller(threshold, 0.5f * energy);
}

/// Straggling: what to add to the mean soft loss. It is one of two values, with mean zero and variance σ²:
///
///   +a with probability b/(a + b), and -b otherwise;   a = the jump,   b = σ²/jump.
///
/// Unlike a Gaussian, it never takes more away than a short path loses, so the mean needs no truncation. It
/// has the first moments of the true loss but not its shape, which suits dose and not a spectrum.
///
/// On a very short path the jump would be so rare that a run could miss it, and report a tenth too little
/// energy with no uncertainty at all. So a is made smaller until it comes once in kMostOdds + 1 flights.
/// The mean stays exact; the variance that is lost is that of paths which lose under a sixth of a jump.
template <Floats Real>
HOST_DEVICE Real sample_straggling(Real variance, Real jump, Real u) {
  constexpr float kMostOdds = 64;
  const Real below_mean = variance / jump;
  const Real above_mean = smaller(jump, kMostOdds * below_mean);
  return select(u * (above_mean + below_mean) < below_mean, above_mean, -below_mean);
}

/// The energy less a loss, rounded up or down at random so that the mean is exact. In gas a flight's loss is
/// a few steps of the float that holds the energy, and the nearest float would err the same way in each
/// voxel.
template <Floats Real>
HOST_DEVICE Real energy_after(Real energy, Real loss, Real u) {
  const Real power_of_two = float_from_bits(float_bits(energy) & kExponentMask);  // a step is 2⁻²³ of it
  const Real dither = (u * 0x1p-23f - 0x1p-24f) * power_of_two;                   // within half a step
  return energy - (loss + dither);
}

}  // namespace voxgray
