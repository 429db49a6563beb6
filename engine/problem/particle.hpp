#pragma once

#include "core/constants.hpp"
#include "core/vec3.hpp"
#include "physics/particle_properties.hpp"

namespace voxgray {

/// A particle that waits to be followed: one from a source, or a secondary on a history's stack.
struct Particle {
  Vec3 position;  // in voxels from the grid's corner; inside the grid once it is on a stack
  Vec3 direction;
  float energy = 0;
  float weight = 1;
  ParticleKind kind = ParticleKind::kPhoton;
  bool from_source = false;
};

/// What a particle counts for in the energy balance: its kinetic energy, and what its annihilation releases.
template <class Kind>
HOST_DEVICE Float<Kind> carried_energy(Kind kind, Float<Kind> energy) {
  return select(annihilates(kind), energy + 2 * kElectronMassF, energy);
}

}  // namespace voxgray
