#pragma once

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

/// If the hinge is `due`, deflects the particle for the step that it is in, and draws the next step and its
/// hinge.
///
/// Below the cutoff, the rest of the track is the last flight: one straight line over the true range, which
/// keeps the fluence right. That would carry too much energy forward, so it keeps its direction only with the
/// probability forward_share × exp(-K), and is isotropic otherwise. K is the part of the present step that
/// has been flown, and whose deflection is still owed.
template <class Real>
HOST_DEVICE void hinge(const TransportView& view, HistoryOf<Real>& particle, Mask<Real> due,
                       const VoxelTypeOf<Real>& type, const SlowingDown<Real>& slowing,
                       const RandomBlockOf<Real>& words) {
  const Step<Real> step = particle.step;
  const Mask<Real> first = step.is_before_first();
  const Mask<Real> below_cutoff = particle.energy < type.electron_cutoff;
  Real one_minus_cos = 0;
  if (const Mask<Real> ends = due & below_cutoff; any(ends)) {
    Real owed = 0;
    if (any(!first)) set_if(!first, owed, view.charged.step_budget(step.number()) - particle.after_hinge);
    const Real keeps_direction = slowing.forward_share() * natural_exp(-owed);
    set_if(ends, one_minus_cos,
           2 * larger(uniform(words.a) - keeps_direction, 0.0f) / (1.0f - keeps_direction));
    set_if(ends, particle.to_hinge, kNoHinge);
  }
  if (const Mask<Real> goes_on = due & !below_cutoff; any(goes_on)) {
    if (const Mask<Real> scatters = goes_on & !first; any(scatters)) {
      set_if(scatters, one_minus_cos,
             view.charged.sample_deflection(type.material, particle.kind, step.number(), words.a));
    }
    // A source's particles begin with short steps, of a high level. Each step lowers the level with
    // probability ½, so that lengths double about every second step.
    const Int<Real> level = step.next_level(static_cast<Int<Real>>(words.d & 1));
    const Int<Real> least_level = type.least_step_level;
    const auto next = Step<Real>::at(select(level > least_level, level, least_level), particle.energy);
    const Real budget = view.charged.step_budget(next.code);
    const Real before_hinge = uniform_low(words.b) * budget;
    set_if(goes_on, particle.step.code, next.code);
    set_if(goes_on, particle.to_hinge, particle.after_hinge + before_hinge);
    set_if(goes_on, particle.after_hinge, budget - before_hinge);
  }
  set_if(due, particle.direction, deflected(particle.direction, one_minus_cos, uniform_high(words.b)));
}

/// If the particle `rests`, leaves its kinetic energy in the running deposit, which the caller then scores.
template <class Real>
HOST_DEVICE void come_to_rest(HistoryOf<Real>& particle, Mask<Real> rests = true) {
  set_if(rests, particle.deposit, particle.deposit + particle.energy);
  set_if(rests, particle.energy, 0);
  set_if(rests, particle.next,
         select(annihilates(particle.kind), Event::kAnnihilationAtRest, Event::kParticleEnd));
}

/// Empties the running deposit if that is `due`. A particle's losses in a voxel are scored together, when it
/// leaves or stops.
template <class Real>
HOST_DEVICE ScoreOf<Real> take_deposit(HistoryOf<Real>& particle, Word<Real> voxel,
                                       const VoxelTypeOf<Real>& type, Real rounding, Mask<Real> due = true) {
  if (!any(due)) return {};
  const Real deposit = particle.deposit;
  set_if(due, particle.deposit, 0);
  const Real mean_energy = particle.energy + 0.5f * deposit;
  return {voxel, type.medium, select(due, particle.weight * deposit, 0.0f), mean_energy, rounding};
}

/// One event of a charged particle: the hinge if one is due, and then a straight segment. That ends at the
/// next hinge, face or hard collision, or at rest. Paths are in g/cm².
///
/// The words: a gives the deflection, b its azimuth and the next hinge, c the hard collision and the
/// rounding, and d the straggling and the next step's level.
template <class Real>
HOST_DEVICE ScoreOf<Real> charged_flight(const TransportView& view, HistoryOf<Real>& particle,
                                         const RandomBlockOf<Real>& words) {
  VOXGRAY_ASSERT(all(has_charge(particle.kind) & (particle.type_number != kOutside)));
  VOXGRAY_ASSERT(all(particle.type_number == view.type_number(particle.voxel)));
  const VoxelTypeOf<Real> type = view.type(particle.type_number);
  const SlowingDown<Real> slowing = view.charged.slowing_down(type.medium, particle.kind, particle.energy);
  if (const Mask<Real> due = particle.to_hinge <= 0; any(due))
    hinge(view, particle, due, type, slowing, words);
  const Mask<Real> last_flight = particle.to_hinge > 0.5f * kNoHinge;

  // The length of the segment. Hard collisions have no memory, so each segment draws its own.
  const Vector3<Real> velocity = view.grid.velocity(particle.direction);
  const Face<Real> face = next_face(particle.offset, velocity);
  // A GPU hides the wait for the next voxel behind other warps. A pack has to ask for it early.
  if constexpr (Pack<Real>)
    prefetch(view.voxels, view.grid.behind(face.axis, velocity, particle.voxel).voxel);
  const Real to_face = face.distance * type.mass_per_mm;
  const Real to_rest = slowing.range();
  const Real to_hinge = select(last_flight, to_rest, slowing.path_for_scattering(particle.to_hinge));
  const Real longest = select(to_rest < kWellShortOfFace * to_face, to_rest, kShareOfRange * to_rest);
  Real path = smaller(to_face, smaller(to_hinge, longest));
  const Real collision_rate = slowing.mean_collision_rate(path);
  const Real free_paths = exponential(words.c);
  const Mask<Real> collides = free_paths < collision_rate * path;
  if (any(collides)) set_if(collides, path, smaller(free_paths / collision_rate, path));

  // The loss along it, and the move.
  const Real variance = select(last_flight, 0.0f, slowing.rates().straggling * path);
  const Real jump = straggling_jump(particle.energy, type.electron_cutoff);
  const Real fluctuating = slowing.mean_loss(path) + sample_straggling(variance, jump, uniform(words.d));
  const Real loss = select(path >= to_rest, particle.energy, clamped(fluctuating, 0.0f, particle.energy));
  const Real rounding = uniform_spare(words.c);
  particle.energy = energy_after(particle.energy, loss, rounding);
  particle.deposit += loss;
  particle.to_hinge = select(path >= to_hinge, 0.0f, particle.to_hinge - slowing.scattering_along(path));
  particle.offset = particle.offset + (path / type.mass_per_mm) * velocity;

  // What ends it. Range rejection is not tried below the voxel's cutoff, where the last flight is as cheap.
  Mask<Real> rests = !(particle.energy >= kMinEnergyF);
  const Mask<Real> may_stay =
      (particle.energy < view.rejection_energy) & (particle.energy >= type.electron_cutoff);
  if (any(may_stay)) [[unlikely]] {
    rests |= may_stay & is_electron(particle.kind) & view.stays(type, particle.offset, particle.energy);
  }
  const Mask<Real> crosses = (!rests) & (!collides) & (path >= to_face);
  const Word<Real> voxel = particle.voxel;
  if (any(crosses)) {
    view.grid.cross(crosses, face.axis, velocity, particle.voxel, particle.offset);
    particle.type_number = view.type_number(particle.voxel);
  }
  // No electrons come out of a voxel that scores kerma. In equilibrium as many would come out as go in, so
  // those that go in are stopped at its face.
  if (scores_kerma(view.estimator)) rests |= particle.type_number >= view.first_kerma_type;
  set_if(collides, particle.next, Event::kHardCollision);
  if (any(rests)) come_to_rest(particle, rests);
  escape(particle, particle.type_number == kOutside);
  return take_deposit(particle, voxel, type, rounding, crosses | rests);
}

}  // namespace voxgray
