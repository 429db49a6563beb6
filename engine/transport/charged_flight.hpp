#pragma once

#include <cmath>

#include "core/direction.hpp"
#include "engine/transport/scoring.hpp"

/// The flight of electrons and positrons: class II condensed history (EGSnrc manual) with a random hinge, as
/// in DPM (dpm-g4cpp). docs/methods/bibliography.md lists the sources that these comments name.
///
/// Collisions that make a secondary above its cutoff are hard, and are sampled one by one (rare_events.hpp).
/// All others are summed: their energy loss is continuous, and their deflections become one for each step.
/// That deflection takes place at the hinge, a uniform random point of the step, and the particle flies
/// straight between hinges. A step ends when ∫ds/λ₁ reaches its limit, where λ₁ is the local transport mean
/// free path. Voxel faces and hard collisions do not end a step; they only cut it into segments.
///
/// The angles of a step are those of the energy at which it was drawn, and of the material at its hinge.
/// There is no single scattering near faces, and no electric or magnetic field.
namespace voxgray {

/// How far a particle on its last flight is from a hinge. No path makes a dent in it.
inline constexpr float kNoHinge = 1e20f;

/// SlowingDown is too rough to say with what energy a particle reaches a face near the end of its range. So a
/// segment goes all the way to rest only if that is well short of the face, and else covers a share of the
/// range at most. Both numbers are a judgement, which the Fano test at 100 keV checks.
inline constexpr float kWellShortOfFace = 0.8f;
inline constexpr float kShareOfRange = 0.5f;

/// Deflects the particle for the step that it is in, and draws the next step and its hinge.
///
/// Below the cutoff, the rest of the track is the last flight: one straight line over the true range, which
/// keeps the fluence right. That would carry too much energy forward, so it keeps its direction only with the
/// probability forward_share × exp(-K), and is isotropic otherwise. K is the part of the present step that
/// has been flown, and whose deflection is still owed.
HOST_DEVICE void hinge(const TransportView& view, History& particle, const VoxelType& type,
                       const SlowingDown& slowing, RandomBlock words) {
  const bool first = particle.step.is_before_first();
  float one_minus_cos = 0;
  if (particle.energy < type.electron_cutoff) {
    const float owed = first ? 0.0f : view.charged.step_budget(particle.step.number()) - particle.after_hinge;
    const float keeps_direction = slowing.forward_share() * std::exp(-owed);
    one_minus_cos = 2 * larger(uniform(words.a) - keeps_direction, 0.0f) / (1.0f - keeps_direction);
    particle.to_hinge = kNoHinge;
  } else {
    if (!first) {
      one_minus_cos =
          view.charged.sample_deflection(type.material, particle.kind, particle.step.number(), words.a);
    }
    // A source's particles begin with short steps, of a high level. Each step lowers the level with
    // probability ½, so that lengths double about every second step.
    const int level =
        first ? particle.step.first_level() : particle.step.level() - static_cast<int>(words.d & 1);
    particle.step = Step::at(level > type.least_step_level ? level : type.least_step_level, particle.energy);
    const float budget = view.charged.step_budget(particle.step.number());
    const float before_hinge = uniform_low(words.b) * budget;
    particle.to_hinge = particle.after_hinge + before_hinge;
    particle.after_hinge = budget - before_hinge;
  }
  particle.direction = deflected(particle.direction, one_minus_cos, uniform_high(words.b));
}

/// Leaves the kinetic energy in the running deposit, which the caller then scores.
HOST_DEVICE void come_to_rest(History& particle) {
  particle.deposit += particle.energy;
  particle.energy = 0;
  particle.next = annihilates(particle.kind) ? Event::kAnnihilationAtRest : Event::kParticleEnd;
}

/// Empties the running deposit. A particle's losses in a voxel are scored together, when it leaves or stops.
HOST_DEVICE Score take_deposit(History& particle, std::uint32_t voxel, const VoxelType& type,
                               float rounding) {
  const float deposit = particle.deposit;
  particle.deposit = 0;
  const float mean_energy = particle.energy + 0.5f * deposit;
  return {voxel, type.medium, particle.weight * deposit, mean_energy, rounding};
}

/// One event of a charged particle: the hinge if one is due, and then a straight segment. That ends at the
/// next hinge, face or hard collision, or at rest. Paths are in g/cm².
///
/// The words: a gives the deflection, b its azimuth and the next hinge, c the hard collision and the
/// rounding, and d the straggling and the next step's level.
HOST_DEVICE Score charged_flight(const TransportView& view, History& particle, RandomBlock words) {
  VOXGRAY_ASSERT(has_charge(particle.kind));
  VOXGRAY_ASSERT(particle.type_number != kOutside &&
                 particle.type_number == view.type_number(particle.voxel));
  const VoxelType type = view.type(particle.type_number);
  const SlowingDown slowing = view.charged.slowing_down(type.medium, particle.kind, particle.energy);
  if (particle.to_hinge <= 0) hinge(view, particle, type, slowing, words);
  const bool last_flight = particle.to_hinge > 0.5f * kNoHinge;

  // The length of the segment. Hard collisions have no memory, so each segment draws its own.
  const Vec3 velocity = particle.direction * view.grid.inverse_spacing;
  const Face face = next_face(particle.offset, velocity);
  const float to_face = face.distance * type.mass_per_mm;
  const float to_rest = slowing.range();
  const float to_hinge = last_flight ? to_rest : slowing.path_for_scattering(particle.to_hinge);
  const float longest = to_rest < kWellShortOfFace * to_face ? to_rest : kShareOfRange * to_rest;
  float path = smaller(to_face, smaller(to_hinge, longest));
  const float collision_rate = slowing.mean_collision_rate(path);
  const float free_paths = exponential(words.c);
  const bool collides = free_paths < collision_rate * path;
  if (collides) path = smaller(free_paths / collision_rate, path);

  // The loss along it, and the move.
  const float variance = last_flight ? 0.0f : slowing.rates().straggling * path;
  const float jump = straggling_jump(particle.energy, type.electron_cutoff);
  const float fluctuating = slowing.mean_loss(path) + sample_straggling(variance, jump, uniform(words.d));
  const float loss = path >= to_rest ? particle.energy : clamped(fluctuating, 0.0f, particle.energy);
  const float rounding = uniform_spare(words.c);
  particle.energy = energy_after(particle.energy, loss, rounding);
  particle.deposit += loss;
  particle.to_hinge = path >= to_hinge ? 0.0f : particle.to_hinge - slowing.scattering_along(path);
  particle.offset = particle.offset + (path / type.mass_per_mm) * velocity;

  // What ends it. Range rejection is not tried below the voxel's cutoff, where the last flight is as cheap.
  bool rests = !(particle.energy >= kMinEnergyF);
  if ((particle.energy < view.rejection_energy) & (particle.energy >= type.electron_cutoff)) [[unlikely]] {
    rests |= is_electron(particle.kind) & view.stays(type, particle.offset, particle.energy);
  }
  const bool crosses = !rests & !collides & (path >= to_face);
  const std::uint32_t voxel = particle.voxel;
  if (crosses) {
    view.grid.cross(face.axis, velocity, particle.voxel, particle.offset);
    particle.type_number = view.type_number(particle.voxel);
  }
  // No electrons come out of a voxel that scores kerma. In equilibrium as many would come out as go in, so
  // those that go in are stopped at its face.
  if (scores_kerma(view.estimator)) rests |= particle.type_number >= view.first_kerma_type;
  if (collides) particle.next = Event::kHardCollision;
  if (rests) come_to_rest(particle);
  if (particle.type_number == kOutside) escape(particle);
  return (crosses | rests) ? take_deposit(particle, voxel, type, rounding) : Score{};
}

}  // namespace voxgray
