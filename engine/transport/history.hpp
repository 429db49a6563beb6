#pragma once

#include <cmath>
#include <cstdint>

#include "core/assert.hpp"
#include "core/fault.hpp"
#include "core/random.hpp"
#include "engine/problem/particle.hpp"
#include "engine/transport/roulette.hpp"
#include "engine/transport/transport_view.hpp"

/// A history is all that follows from one draw from the source: its particles and their secondaries. It is a
/// state machine that follows one particle at a time, and keeps the others on a stack. A back end advances
/// it event by event until it has ended, and may let it wait between two events.
///
/// The back end also brings a sink, which takes what the events put out:
///
///   void deposit(std::uint32_t voxel, float weighted_energy, float rounding);  // see EnergyScale::units
///   void emit(float weighted_energy);                                          // for the energy balance
///   void push(const Particle&);  bool pop(Particle&);                          // the stack
///   void fail(Fault);
///
/// Flights reach it only through push_if and score_if, of which the CPU has forms for packs of lanes.
namespace voxgray {

/// What a history does next. The GPU's scheduler relies on the order; see work_for.
enum class Event : std::uint32_t {
  kHistoryEnd,
  kPhotonFlight,
  kChargedFlight,
  // The rare events.
  kHardCollision,
  kAnnihilationAtRest,
  kPairProduction,
  kShellAbsorption,
  // A history never waits for these two: they follow at once on another event, and on `begin`.
  kParticleEnd,
  kEmission,
};

/// The multiple-scattering step that a charged particle is in (see ChargedView for steps and their levels).
/// A particle that has yet to take one has only the level that it will begin with.
template <class Real>
struct Step {
  /// The step's number in the tables, or the bitwise complement of that level, which is negative.
  Int<Real> code;

  HOST_DEVICE static Step before_first(int level) { return {~level}; }
  HOST_DEVICE static Step at(Int<Real> level, Real energy) { return {ChargedView::step_at(level, energy)}; }

  [[nodiscard]] HOST_DEVICE Mask<Real> is_before_first() const { return code < 0; }
  /// Before the first step it is zero, which a lane may look up although it has no use for the answer.
  [[nodiscard]] HOST_DEVICE Int<Real> number() const { return select(is_before_first(), 0, code); }
  /// The level of the next step, given by how much that of the present one is to be lowered.
  [[nodiscard]] HOST_DEVICE Int<Real> next_level(Int<Real> lowering) const {
    return select(is_before_first(), ~code, ChargedView::level_of(code) - lowering);
  }
};

/// The state of a history between two events. On the GPU it lives in registers, and none is spare. So each
/// union holds one field of a photon and one of a charged particle, and `kind` says which is in use.
///
/// Every field is made of 32-bit words, so that the CPU can load several histories into a pack of lanes.
template <class Real>
struct HistoryOf {
  StreamOf<Real> stream;
  Real escaped = 0;  // weighted energy that has left the grid, or has missed it
  Like<Real, Event> next = Event::kHistoryEnd;

  // The particle being followed.
  Like<Real, ParticleKind> kind = ParticleKind::kPhoton;
  union {
    Vector3<Real> position;  // a photon's place, in voxels from the grid's corner
    Vector3<Real> offset;    // a charged particle's, in voxels from its own voxel's corner
  };
  Vector3<Real> direction;
  Real energy = 0;
  Real weight = 0;
  union {
    Real to_splitting_site = 0;  // a photon's, in mean free paths of the majorant; zero until one is drawn
    Real flown;                  // a sealed source's photon's, in mm along its ray
    Real to_hinge;               // a charged particle's, in transport mean free paths
  };
  union {
    Int<Real> scatterings = 0;  // of a photon so far; a secondary begins at one
    Step<Real> step;            // that a charged particle's next hinge belongs to
  };

  // Of a charged particle only.
  Word<Real> voxel = 0;
  Word<Real> type_number = 0;  // the voxel's
  Real deposit = 0;            // left in the voxel, and neither weighted nor scored yet
  Real after_hinge = 0;        // transport mean free paths from the next hinge to the end of its step

  /// Written out, because some compilers make none for a union of vectors.
  HOST_DEVICE HistoryOf() : position{} {}

  HOST_DEVICE void begin(std::uint64_t number) {
    stream = {number};
    next = Event::kEmission;
  }
};
using History = HistoryOf<float>;

/// Whether a position, or an offset, is finite and a direction has unit length.
HOST_DEVICE bool is_sound(Vec3 position, Vec3 direction) {
  constexpr float kMargin = 1e-2f;  // far beyond rounding
  const Vec3 nan_unless_finite = 0.0f * position;
  return std::abs(dot(direction, direction + nan_unless_finite) - 1.0f) < kMargin;
}

/// Takes up a particle. A charged one must lie inside the grid.
HOST_DEVICE void follow(const TransportView& view, History& history, const Particle& particle) {
  history.kind = particle.kind;
  history.position = particle.position;
  history.direction = particle.direction;
  history.energy = particle.energy;
  history.weight = particle.weight;
  history.to_splitting_site = 0;
  history.scatterings = particle.from_source ? 0 : 1;
  history.next = Event::kPhotonFlight;
  if (particle.kind == ParticleKind::kPhoton) return;
  VOXGRAY_ASSERT(has_charge(particle.kind) && view.grid.contains(particle.position));
  history.next = Event::kChargedFlight;
  history.offset = offset_in_voxel(particle.position);
  history.voxel = view.grid.voxel_at(particle.position);
  history.type_number = view.type_number(history.voxel);
  history.deposit = 0;
  history.to_hinge = 0;
  history.step = Step<float>::before_first(particle.from_source ? view.first_step_level : 0);
  history.after_hinge = 0;
}

/// Books a source particle's energy, and brings it to the grid. Returns false if it does not get there, or
/// loses at Russian roulette.
template <class Sink>
HOST_DEVICE bool arrives(const TransportView& view, History& history, Particle& particle, Sink& sink) {
  const float energy = particle.weight * carried_energy(particle.kind, particle.energy);
  sink.emit(energy);
  const bool sound = is_sound(particle.position, particle.direction);
  if (!sound) sink.fail(kLostParticle);
  if (!(sound & (energy > 0) & enter_grid(view.grid, particle))) {
    history.escaped += energy;
    return false;
  }
  if (has_charge(particle.kind)) return true;
  particle.weight =
      weight_after_roulette(view, particle.weight, RandomWords(history.stream, view.key.seed()));
  return particle.weight > 0;
}

/// Stacks the history's particles, and leaves it to end_particle to take the first.
template <class Sink>
HOST_DEVICE void fed_emission(const TransportView& view, History& history, Sink& sink) {
  const FeedView& feed = view.feed;
  const auto index = static_cast<std::uint32_t>(history.stream.history - feed.first);
  const std::uint32_t end = feed.starts == nullptr ? index + 1 : feed.starts[index + 1];
  VOXGRAY_KEEP_LOOP
  for (std::uint32_t i = (feed.starts == nullptr ? index : feed.starts[index]) * feed.uses;
       i < end * feed.uses; ++i) {
    Particle particle = feed.particles[i / feed.uses];
    if (particle.energy != 0 && arrives(view, history, particle, sink)) sink.push(particle);
  }
  history.position = {};
  history.direction = {0, 0, 1};
  history.next = Event::kParticleEnd;
}

/// A history's first event: takes its particles from the feed, or draws them from the sources.
template <class Sink>
HOST_DEVICE void emission(const TransportView& view, History& history, RandomBlock words, Sink& sink) {
  if (view.feed.particles != nullptr) [[unlikely]] {
    fed_emission(view, history, sink);
    return;
  }
  Particle first = view.sources.sample(words, history.stream, view.key, [&](Particle other) {
    if (arrives(view, history, other, sink)) sink.push(other);
  });
  const bool inside = arrives(view, history, first, sink);
  if (!inside) first.kind = ParticleKind::kPhoton;  // which needs no voxel
  follow(view, history, first);
  if (!inside) history.next = Event::kParticleEnd;
}

/// Takes the next particle off the stack, or ends the history. A NaN stays in a position or a direction, so
/// one test here, at each particle's end, finds what any of its events got wrong.
template <class Sink>
HOST_DEVICE void end_particle(const TransportView& view, History& history, Sink& sink) {
  if (!is_sound(history.position, history.direction) | history.stream.runaway()) [[unlikely]] {
    sink.fail(kLostParticle);
  }
  Particle particle;
  if (sink.pop(particle)) {
    follow(view, history, particle);
  } else {
    history.next = Event::kHistoryEnd;
  }
}

/// An electron that a photon's flight sets in motion.
template <class Real>
struct ElectronOf {
  Vector3<Real> position, direction;
  Real energy, weight;
};

template <class Sink>
HOST_DEVICE void push_if(bool condition, const ElectronOf<float>& electron, Sink& sink) {
  if (condition) {
    sink.push(
        {electron.position, electron.direction, electron.energy, electron.weight, ParticleKind::kElectron});
  }
}

/// Ends a particle if it `has_left` the grid. Around that is vacuum, so nothing comes back.
template <class Real>
HOST_DEVICE void escape(HistoryOf<Real>& history, Mask<Real> has_left = true) {
  if (!any(has_left)) return;
  const Real energy = history.weight * carried_energy(history.kind, history.energy);
  set_if(has_left, history.escaped, history.escaped + energy);
  set_if(has_left, history.next, Event::kParticleEnd);
}

}  // namespace voxgray
