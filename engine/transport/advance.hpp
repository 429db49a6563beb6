#pragma once

#include "engine/transport/charged_flight.hpp"
#include "engine/transport/photon_flight.hpp"
#include "engine/transport/rare_events.hpp"

/// The entry to transport, for both back ends. Read history.hpp first, and docs/methods/ for the models.
///
/// Transport is written for a GPU, which runs the 32 lanes of a warp in step. That explains three habits:
///
/// - Conditions are joined by `&` and `|` where both sides are cheap and safe to evaluate. `&&` and `||` skip
///   their right side, which can cost a branch, and lanes that branch apart run one after the other.
/// - A common event gets one block of four random words, and some words serve twice (see core/random.hpp).
/// - The common path must fit the instruction cache. So rare code is marked `[[unlikely]]`, its loops are not
///   unrolled, and what all events need is done once, here.
///
/// The two flights are templates on the type of number, so that the CPU can run several at once with its
/// vector instructions. core/numbers.hpp tells how to read `select`, `set_if` and `any`.
///
/// A test written as `!(x >= limit)` also holds for NaN, and so ends a particle that has gone wrong.
namespace voxgray {

/// Carries out a history's next event, and scores what it leaves.
template <class Sink>
HOST_DEVICE void run_event(const TransportView& view, History& history, Sink& sink) {
  VOXGRAY_ASSERT(history.next != Event::kHistoryEnd && history.next != Event::kParticleEnd);
  const RandomBlock words = history.stream.next(view.key);
  Score left;
  if (history.next == Event::kChargedFlight) {
    left = charged_flight(view, history, words);
  } else if (history.next == Event::kPhotonFlight) {
    left = photon_flight(view, history, words, sink);
  } else if (history.next == Event::kEmission) {
    emission(view, history, words, sink);
  } else {
    left = rare_event(view, history, words, sink);
  }
  if (left.energy != 0) score(view, history, left, sink);
}

/// What must follow on every event.
template <class Sink>
HOST_DEVICE void end_particle_if_done(const TransportView& view, History& history, Sink& sink) {
  if ((history.next == Event::kParticleEnd) | history.stream.runaway()) end_particle(view, history, sink);
}

/// Takes a history through its next event.
template <class Sink>
HOST_DEVICE void advance(const TransportView& view, History& history, Sink& sink) {
  run_event(view, history, sink);
  end_particle_if_done(view, history, sink);
}

/// Runs a history from beginning to end, and returns the energy that escaped.
template <class Sink>
HOST_DEVICE float run_history(const TransportView& view, std::uint64_t number, Sink& sink) {
  History history;
  history.begin(number);
  while (history.next != Event::kHistoryEnd) advance(view, history, sink);
  return history.escaped;
}

}  // namespace voxgray
