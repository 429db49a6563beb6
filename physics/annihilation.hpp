#pragma once

#include <cmath>

#include "core/random.hpp"
#include "physics/kinematics.hpp"

/// Annihilation of a positron in flight into two photons: Heitler's cross section for a free electron at
/// rest, as given in the EGSnrc manual. It holds at any energy well above the atom's binding energies.
/// Annihilation into one photon or three is neglected.
namespace voxgray {

/// In cm² per electron, with p = √(γ² - 1):
///
///   σ = π r² / (γ + 1) × [(γ² + 4γ + 1) / p² × ln(γ + p) - (γ + 3) / p].
inline double annihilation_cross_section(double energy) {
  const double gamma = lorentz_factor(energy);
  const double momentum = std::sqrt(gamma * gamma - 1);
  return kPi * square(kElectronRadius) / (gamma + 1) *
         ((gamma * gamma + 4 * gamma + 1) / square(momentum) * std::log(gamma + momentum) -
          (gamma + 3) / momentum);
}

/// The energy of one photon; the other has the rest of energy + 2mc². Its share ε of that has the density
///
///   g(ε)/ε,   g(ε) = 1 - ε + (2γε - 1) / (ε (γ + 1)²),
///
/// which, added to its mirror image, is Heitler's. It is drawn from 1/ε, and accepted with probability g.
template <class Rng>
HOST_DEVICE float sample_annihilation_energy(float energy, Rng& rng) {
  const float gamma = lorentz_factor(energy);
  const float least = 1.0f / (gamma + 1.0f + std::sqrt(momentum_squared(energy)) / kElectronMassF);
  const float log_span = natural_log((1.0f - least) / least);
  float share = 0;
  do {
    share = least * natural_exp(log_span * uniform(rng()));
  } while (uniform(rng()) > 1.0f - share + (2 * gamma * share - 1.0f) / (share * square(gamma + 1.0f)));
  return share * (energy + 2 * kElectronMassF);
}

/// 1 - cos of a photon against the positron's direction, which energy and momentum fix.
HOST_DEVICE float annihilation_deflection(float energy, float photon_energy) {
  const float total = energy + 2 * kElectronMassF;
  const float cosine = total * (1.0f - kElectronMassF / photon_energy) / std::sqrt(momentum_squared(energy));
  return clamped(1.0f - cosine, 0.0f, 2.0f);
}

}  // namespace voxgray
