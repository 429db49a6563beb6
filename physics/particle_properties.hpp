#pragma once

#include "core/assert.hpp"
#include "core/host_device.hpp"
#include "core/numbers.hpp"
#include "core/particle_kind.hpp"

/// What transport asks about a kind of particle. Each answer is a switch without a default, so that the
/// compiler names every question that a new kind leaves open.
namespace voxgray {

/// Whether the particle is followed by condensed history, and not from collision to collision.
HOST_DEVICE bool has_charge(ParticleKind kind) {
  switch (kind) {
    case ParticleKind::kElectron:
    case ParticleKind::kPositron:
      break;
    case ParticleKind::kPhoton:
      return false;
  }
  return true;
}

/// Whether the particle turns into two photons, at the latest when it comes to rest.
HOST_DEVICE bool annihilates(ParticleKind kind) {
  switch (kind) {
    case ParticleKind::kPositron:
      return true;
    case ParticleKind::kElectron:
    case ParticleKind::kPhoton:
      break;
  }
  return false;
}

/// Whether the particle's kinetic energy is all that is left of it when it stops, so that it may be ended
/// early where it could not get away. A collision with an atomic electron is then between like particles.
HOST_DEVICE bool is_electron(ParticleKind kind) {
  switch (kind) {
    case ParticleKind::kElectron:
      return true;
    case ParticleKind::kPositron:
    case ParticleKind::kPhoton:
      break;
  }
  return false;
}

/// Answers one of those questions for each lane of a pack.
template <bool (*Question)(ParticleKind), Pack Kinds>
HOST_DEVICE Mask<Kinds> ask_each(Kinds kinds) {
  const auto is = [&](ParticleKind kind) { return (kinds == kind) & Question(kind); };
  VOXGRAY_ASSERT(all(kinds <= ParticleKind::kPhoton));
  return is(ParticleKind::kElectron) | is(ParticleKind::kPositron) | is(ParticleKind::kPhoton);
}
template <Pack Kinds>
HOST_DEVICE Mask<Kinds> has_charge(Kinds kinds) {
  return ask_each<has_charge>(kinds);
}
template <Pack Kinds>
HOST_DEVICE Mask<Kinds> annihilates(Kinds kinds) {
  return ask_each<annihilates>(kinds);
}
template <Pack Kinds>
HOST_DEVICE Mask<Kinds> is_electron(Kinds kinds) {
  return ask_each<is_electron>(kinds);
}

/// The charged particles' tables have one entry for electrons and one for positrons.
inline constexpr int kChargeCount = 2;

template <class Kind>
HOST_DEVICE Int<Kind> charge_index(Kind kind) {
  static_assert(static_cast<int>(ParticleKind::kElectron) == 0 &&
                static_cast<int>(ParticleKind::kPositron) == 1);
  VOXGRAY_ASSERT(all(static_cast<Int<Kind>>(kind) < kChargeCount));
  return static_cast<Int<Kind>>(kind);
}

}  // namespace voxgray
