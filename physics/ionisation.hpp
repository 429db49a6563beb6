#pragma once

#include <cmath>

#include "core/particle_kind.hpp"
#include "core/random.hpp"
#include "physics/kinematics.hpp"

/// Collisions with an electron that is free and at rest: Møller (1932) for electrons, Bhabha (1936) for
/// positrons. Binding is neglected, so no vacancy is left.
namespace voxgray {

/// The largest share of its energy that the particle can lose: the faster of two electrons is the primary.
template <class T>
HOST_DEVICE T max_collision_share(ParticleKind kind) {
  return kind == ParticleKind::kElectron ? T{0.5} : T{1};
}

/// The cross section for losing `share` of the energy, over Rutherford's.
template <class T>
HOST_DEVICE T collision_factor(ParticleKind kind, T energy, T share) {
  const T gamma = lorentz_factor(energy);
  const T tau = energy * static_cast<T>(1 / kElectronMass);
  if (kind == ParticleKind::kElectron) {
    const T ratio = share / (1 - share);
    return 1 + ratio * (ratio - 1) + square(tau / gamma) * (ratio + share * share);
  }
  const T y = 1 / (gamma + 1);
  const T z = tau * y;
  const T b1 = 2 - y * y;
  const T b2 = z * (3 + y * y);
  const T b4 = z * z * z;
  const T b3 = b4 + z * z;
  return 1 - beta_squared(energy) * share * (b1 - share * (b2 - share * (b3 - share * b4)));
}

/// The energy given to the struck electron, at least `threshold`, which the particle must be able to lose.
template <class Rng>
HOST_DEVICE float sample_collision_loss(ParticleKind kind, float energy, float threshold, Rng& rng) {
  const float least = threshold / energy;
  const auto most = max_collision_share<float>(kind);
  const float bound = larger(1.0f, collision_factor(kind, energy, most));
  float share = 0;
  do {
    share = 1.0f / mix(1.0f / most, 1.0f / least, uniform(rng()));
  } while (uniform(rng()) * bound > collision_factor(kind, energy, share));
  return smaller(share, most) * energy;
}

/// 1 - cos for the one of the two that leaves with `kept`, while the other takes `given`.
template <class T>
HOST_DEVICE T collision_deflection(T kept, T given) {
  constexpr auto kTwoMasses = static_cast<T>(2 * kElectronMass);
  const T denominator = (kept + given) * (kept + kTwoMasses);
  const T cosine = std::sqrt(kept * (kept + given + kTwoMasses) / denominator);
  return kTwoMasses * given / (denominator * (1 + cosine));
}

}  // namespace voxgray
