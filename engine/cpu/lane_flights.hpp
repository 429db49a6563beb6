#pragma once

#include <algorithm>

#include "core/lane_memory.hpp"
#include "engine/cpu/pack_flights.hpp"
#include "engine/transport/charged_flight.hpp"
#include "engine/transport/photon_flight.hpp"

/// What `run_event` does for one history's flight, for a pack of them, with the instructions that the
/// including file is compiled for.
///
/// The entries are flattened: all that they call is compiled into them. That is for speed, and for safety
/// too. A linker keeps one copy of each inline function, and a copy with AVX2 instructions would break the
/// program on a processor without them.
namespace voxgray {
inline namespace VOXGRAY_LANES_NAMESPACE {

static_assert(kLanes <= kMostLanes);
using Reals = Lanes<float>;

// A pack is its flight's sink, by these two.

inline void score_if(Lanes<bool> condition, const TransportView& /*view*/,
                     const HistoryOf<Reals>& /*histories*/, const ScoreOf<Reals>& left,
                     const HistoryPack& pack) {
  const LaneSet lanes = bits_of(condition) & pack.occupied;
  if (lanes == 0) return;
  Score scores[kLanes];
  store_lanes(left, [&](int lane) { return scores + lane; });
  pack.score(lanes, scores);
}

inline void push_if(Lanes<bool> condition, const ElectronOf<Reals>& electrons, const HistoryPack& pack) {
  ElectronOf<float> singles[kLanes];
  store_lanes(electrons, [&](int lane) { return singles + lane; });
  pack.push(bits_of(condition) & pack.occupied, singles);
}

template <class Flight>
LaneSet fly(const TransportView& view, const HistoryPack& pack, Event event, Flight flight) {
  History* addresses[kLanes];  // a copy, of which the compiler knows that no store changes it
  std::copy_n(pack.histories, kLanes, addresses);
  const auto history_of = [&](int lane) { return addresses[lane]; };
  HistoryOf<Reals> histories;
  load_lanes(histories, history_of);
  const ScoreOf<Reals> left = flight(histories, histories.stream.next(view.key));
  store_lanes(histories, history_of);
  const LaneSet leaving = bits_of((histories.next != event) | histories.stream.runaway()) & pack.occupied;
  score_if(left.energy != 0, view, histories, left, pack);
  return leaving;
}

[[gnu::flatten]] inline LaneSet fly_charged(const TransportView& view, const HistoryPack& pack) {
  return fly(view, pack, Event::kChargedFlight,
             [&](HistoryOf<Reals>& particles, const RandomBlockOf<Reals>& words) {
               return charged_flight(view, particles, words);
             });
}

[[gnu::flatten]] inline LaneSet fly_photons(const TransportView& view, const HistoryPack& pack) {
  return fly(view, pack, Event::kPhotonFlight,
             [&](HistoryOf<Reals>& photons, const RandomBlockOf<Reals>& words) {
               return photon_flight(view, photons, words, pack);
             });
}

inline constexpr PackFlights kFlights{kLanes, fly_charged, fly_photons};

}  // namespace VOXGRAY_LANES_NAMESPACE
}  // namespace voxgray
