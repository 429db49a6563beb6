#pragma once

#include "engine/transport/charged_flight.hpp"
#include "engine/transport/photon_flight.hpp"
#include "engine/transport/rare_events.hpp"

namespace voxgray {

/// Runs a history that has begun to its end, one event after the other.
template <class Sink>
HOST_DEVICE void run_history(const TransportView& view, History& history, Sink& sink) {
  while (history.next != Event::kHistoryEnd) {
    switch (history.next) {
      case Event::kPhotonFlight:
        photon_flight(view, history, sink);
        break;
      case Event::kChargedFlight:
        charged_flight(view, history, sink);
        break;
      case Event::kParticleEnd:
        end_particle(view, history, sink);
        break;
      default:
        rare_event(view, history, sink);
    }
  }
}

}  // namespace voxgray
