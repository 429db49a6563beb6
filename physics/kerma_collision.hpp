#pragma once

#include <cstdint>

#include "core/direction.hpp"
#include "physics/particle_properties.hpp"
#include "physics/relaxation.hpp"

/// A photon's collision in the kerma approximation, in which electrons are not followed: their energy stays
/// where they are set free. The cross sections and angles are those of all other transport.
namespace voxgray {

/// A photon without a place. One without energy stands for none.
struct LonePhoton {
  Vec3 direction;
  float energy;
};

/// Returns the photon as it goes on, and calls emit(LonePhoton) for those of fluorescence and annihilation.
/// Scattering, which is the common case, needs only the two words. A positron annihilates at rest, where it
/// was made.
template <class Rng, class Emit>
HOST_DEVICE LonePhoton kerma_collision(const PhotonView& tables, int material, PhotonProcess process,
                                       LonePhoton photon, std::uint32_t angle_word, std::uint32_t shared_word,
                                       Rng& rng, Emit&& emit) {
  if (process == PhotonProcess::kCompton || process == PhotonProcess::kRayleigh) {
    const float one_minus_cos =
        tables.sample_angle(material, process, photon.energy, shared_word, angle_word);
    return {
        deflected(photon.direction, one_minus_cos, uniform_high(shared_word)),
        process == PhotonProcess::kCompton ? compton_energy(photon.energy, one_minus_cos) : photon.energy};
  }
  if (process == PhotonProcess::kPair) [[unlikely]] {
    const Vec3 direction = isotropic_direction(uniform(angle_word), uniform(shared_word));
    emit(LonePhoton{-1.0f * direction, kElectronMassF});
    return {direction, kElectronMassF};
  }
  const int shell = tables.sample_shell(material, photon.energy, uniform(angle_word));
  if (shell == kBelowEdge) return photon;
  if (shell != kNoShell) {
    relax(tables, shell, rng, [&](ParticleKind kind, float energy) {
      if (has_charge(kind) || energy < tables.cutoff) return;
      const float polar = uniform(rng());
      emit(LonePhoton{isotropic_direction(polar, uniform(rng())), energy});
    });
  }
  return {photon.direction, 0};
}

}  // namespace voxgray
