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
struct Step {
  int code;  // the step's number in the tables, or the bitwise complement of that level, which is negative

  HOST_DEVICE static Step before_first(int level) { return {~level}; }
  HOST_DEVICE static Step at(int level, float energy) { return {ChargedView::step_at(level, energy)}; }

  [[nodiscard]] HOST_DEVICE bool is_before_first() const { return code < 0; }
  [[nodiscard]] HOST_DEVICE int first_level() const {
    VOXGRAY_ASSERT(is_before_first());
    return ~code;
  }
  [[nodiscard]] HOST_DEVICE int number() const {
    VOXGRAY_ASSERT(!is_before_first());
    return code;
  }
  [[nodiscard]] HOST_DEVICE int level() const { return ChargedView::level_of(number()); }
};

/// The state of a history between two events. On the GPU it lives in registers, and none is spare. So each
/// union holds one field of a photon and one of a charged particle, and `kind` says which is in use.
struct History {
  HistoryStream stream;
  float escaped = 0;  // weighted energy that has left the grid, or has missed it
  Event next = Event::kHistoryEnd;

  // The particle being followed.
  ParticleKind kind = ParticleKind::kPhoton;
  union {
    Vec3 position;  // a photon's place, in voxels from the grid's corner
    Vec3 offset;    // a charged particle's, in voxels from its own voxel's corner
  };
  Vec3 direction;
  float energy = 0;
  float weight = 0;
  union {
    float to_splitting_site = 0;  // a photon's, in mean free paths of the majorant; zero until one is drawn
    float to_hinge;               // a charged particle's, in transport mean free paths
  };
  union {
    int scatterings = 0;  // of a photon so far; a secondary begins at one
    Step step;            // that a charged particle's next hinge belongs to
  };

  // Of a charged particle only.
  std::uint32_t voxel = 0;
  std::uint32_t type_number = 0;  // the voxel's
  float deposit = 0;              // left in the voxel, and neither weighted nor scored yet
  float after_hinge = 0;          // transport mean free paths from the next hinge to the end of its step

  /// Written out, because some compilers make none for a union of vectors.
  HOST_DEVICE History() : position{} {}

  HOST_DEVICE void begin(std::uint64_t number) {
    stream = {number};
    next = Event::kEmission;
  }
};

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
  history.step = Step::before_first(particle.from_source ? view.first_step_level : 0);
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

/// Ends a particle that has left the grid. Around it is vacuum, so nothing comes back.
HOST_DEVICE void escape(History& history) {
  history.escaped += history.weight * carried_energy(history.kind, history.energy);
  history.next = Event::kParticleEnd;
}

}  // namespace voxgray
