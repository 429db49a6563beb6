#pragma once

#include "engine/transport/charged_flight.hpp"
#include "engine/transport/photon_flight.hpp"
#include "engine/transport/rare_events.hpp"

namespace voxgray {

/// Takes a history through its next event. What all events need is done here, once: the GPU's instruction
/// cache holds the common path only if it has no copies.
template <class Sink>
HOST_DEVICE void advance(const TransportView& view, History& history, Sink& sink) {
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
  if ((history.next == Event::kParticleEnd) | history.stream.runaway()) end_particle(view, history, sink);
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
