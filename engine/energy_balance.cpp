#include "engine/energy_balance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"

namespace voxgray {

// Without variance reduction, each history conserves energy but for rounding.
//
// With it, a history scores what its photons give to electrons on average, while the photons lose what their
// own collisions take. The difference has mean zero. Each collision adds the square of its transfer to the
// variance, and so does each site that scores; no transfer exceeds the history's energy E. So the variance
// per history is at most 2 E T, with T the mean energy transferred. For N histories, Bernstein's inequality
// then puts the difference within √(2 L · 2 E T / N) + L E / N, but for a chance of about e⁻ᴸ.
// Russian roulette with the weight W adds a variance of at most W E T, so it counts as a history of W E.
double balance_tolerance(const EnergyBalance& energy, const TransportSettings& settings, BalanceScale scale) {
  constexpr double kFloatRounding = 1e-5;  // about a hundred roundings of a float, all in one direction
  const double rounding = kFloatRounding * energy.emitted + 2 * scale.unit;
  if (settings.analogue()) return rounding;

  // The track-length estimator's electrons stay. Those of a split photon may escape, so there all energy
  // counts.
  const bool scores_kerma = settings.track_length_estimator || settings.sealed_kerma;
  const double transferred = scores_kerma && settings.photon_splitting == 1 && settings.photon_roulette == 1
                                 ? std::max(energy.deposited, energy.emitted - energy.escaped)
                                 : energy.emitted;
  constexpr double kLogOdds = 20;  // L: a sound run fails less than once in 10⁸
  const double quantum =
      kLogOdds * settings.photon_roulette * scale.history_energy / static_cast<double>(scale.histories);
  const double noise = std::sqrt(4 * quantum * transferred) + quantum;
  // The estimator's table of the Compton electron's mean share is interpolated, and the sampled share is not.
  const double interpolation = scores_kerma ? 1e-3 * transferred : 0;
  return rounding + noise + interpolation;
}

void check_balance(const EnergyBalance& energy, const TransportSettings& settings, BalanceScale scale) {
  const double missing = energy.emitted - energy.deposited - energy.escaped;
  if (std::abs(missing) <= balance_tolerance(energy, settings, scale)) return;
  throw RunFault(
      fmt::format("energy is not conserved: {:.7g} MeV emitted per history, but {:.7g} deposited and "
                  "{:.7g} escaped; no dose is given",
                  energy.emitted, energy.deposited, energy.escaped));
}

}  // namespace voxgray
