#include "physics/stopping_power.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "physics/composition.hpp"
#include "physics/ionisation.hpp"
#include "physics/quadrature.hpp"

namespace voxgray {
namespace {

/// 2π r² mc² / β², in MeV cm².
double rutherford_constant(double energy) {
  return 2 * kPi * square(kElectronRadius) * kElectronMass / beta_squared(energy);
}

/// The root of a rising function, by bisection of the logarithm.
template <class Function>
double positive_root(double low, double high, Function function) {
  constexpr double kTolerance = 1e-5;  // relative
  while (high > low * (1 + kTolerance)) {
    const double middle = std::sqrt(low * high);
    (function(middle) > 0 ? high : low) = middle;
  }
  return low;
}

/// F(τ) of Bethe's formula, which comes from the close collisions.
double close_collision_term(ParticleKind kind, double energy) {
  using std::numbers::ln2;
  VOXGRAY_ASSERT(is_electron(kind) || annihilates(kind));
  const double tau = energy / kElectronMass;
  const double beta2 = beta_squared(energy);
  if (is_electron(kind)) return (1 - beta2) * (1 + tau * tau / 8 - (2 * tau + 1) * ln2);
  const double y = 1 / (tau + 2);
  return 2 * ln2 - beta2 / 12 * (23 + y * (14 + y * (10 + 4 * y)));
}

}  // namespace

DensityCorrection::DensityCorrection(const Material& material, double density) {
  const double electrons = electrons_per_gram(material);
  const double plasma = kHbarC * std::sqrt(4 * kPi * kElectronRadius * electrons * density);
  for (const Constituent& part : material.constituents) {
    const Element& atom = element(part.atomic_number);
    for (const Oscillator& shell : atom.oscillators) {
      const double strength =
          part.mass_fraction * kAvogadro / atom.atomic_weight * shell.electrons / electrons;
      const bool free = shell.conducts && material.constituents.size() == 1;
      if (strength > 0) levels_.push_back({strength, free ? 0 : square(shell.binding_energy / plasma), 0});
    }
  }
  const auto shifted = [](const Level& level, double scale) {
    return level.frequency_squared > 0 ? scale * level.frequency_squared + 2 * level.strength / 3
                                       : level.strength;
  };
  // The factor on ν² for which Σ f ln √(ν² + ⅔ f) is ln I, in the same units.
  const double scale = positive_root(1e-6, 1e6, [&](double trial) {
    double log_excitation = 0;
    for (const Level& level : levels_) log_excitation += level.strength * std::log(shifted(level, trial)) / 2;
    return log_excitation - std::log(material.mean_excitation / plasma);
  });
  for (Level& level : levels_) {
    level.shifted_squared = shifted(level, scale);
    level.frequency_squared *= scale;
  }
}

double DensityCorrection::operator()(double energy) const {
  const double beta_gamma_squared = momentum_squared(energy) / square(kElectronMass);
  constexpr double kLeast = 1e-12;  // stands in for l² = 0, where a conductor's sum has a pole
  const auto dispersion = [&](double l_squared) {
    double sum = 0;
    for (const Level& level : levels_) sum += level.strength / (level.frequency_squared + l_squared);
    return 1 / beta_gamma_squared - sum;
  };
  if (dispersion(kLeast) >= 0) return 0;  // an insulator below its threshold
  const double l_squared = positive_root(kLeast, beta_gamma_squared, dispersion);
  double delta = -l_squared / (1 + beta_gamma_squared);
  for (const Level& level : levels_) delta += level.strength * std::log1p(l_squared / level.shifted_squared);
  return std::max(delta, 0.0);
}

CollisionStoppingPower::CollisionStoppingPower(const Material& material, double density)
    : electrons_per_gram_(electrons_per_gram(material)),
      mean_excitation_(material.mean_excitation),
      density_correction_(material, density) {}

double CollisionStoppingPower::operator()(ParticleKind kind, double energy) const {
  return with_correction(kind, energy, density_correction_(energy));
}

double CollisionStoppingPower::with_correction(ParticleKind kind, double energy, double correction) const {
  const double tau = energy / kElectronMass;
  const double logarithm =
      2 * std::log(energy / mean_excitation_) + std::log1p(tau / 2) + close_collision_term(kind, energy);
  // The formula falls to zero as the energy nears the I-value, which heavy elements reach at 1 keV.
  // The floor is a judgement that only keeps their ranges finite.
  constexpr double kLeastStoppingNumber = 1;
  return electrons_per_gram_ * rutherford_constant(energy) *
         std::max(logarithm - correction, kLeastStoppingNumber);
}

CollisionMoments collision_moments(ParticleKind kind, double energy, double threshold) {
  const auto most = max_collision_share<double>(kind);
  const double least = std::min(threshold / energy, most);
  const double constant = rutherford_constant(energy);
  const auto factor = [&](double share) { return collision_factor(kind, energy, share); };
  // dσ = constant × factor × d(ln share) / W, with the loss W. So `weight` is what is summed, over W.
  constexpr int kPanels = 8;
  const auto hard = [&](auto weight) {
    return constant * integrate_logarithmic(least, most, kPanels,
                                            [&](double share) { return factor(share) * weight(share); });
  };
  return {
      .hard_rate = hard([&](double share) { return 1 / (share * energy); }),
      .hard_loss = hard([](double) { return 1.0; }),
      .hard_scattering = hard([&](double share) {
        return collision_deflection(std::max(1 - share, 0.0) * energy, share * energy) / (share * energy);
      }),
      .soft_variance = constant * energy * integrate(0, least, 1, factor),
  };
}

}  // namespace voxgray
