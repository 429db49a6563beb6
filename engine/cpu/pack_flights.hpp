#pragma once

#include <cstdint>

#include "engine/transport/scoring.hpp"

/// The border between a pool of histories, which is compiled for any processor, and the flights of a pack of
/// them, which are compiled once for each instruction set. No type of lanes crosses it.
namespace voxgray {

inline constexpr int kMostLanes = 16;

/// A set of lanes: a bit for each, from the lowest.
using LaneSet = std::uint32_t;

class CpuHistoryPool;

/// Histories whose next event is the same kind of flight, and where that flight's output goes.
struct HistoryPack {
  /// One for each lane. Lanes that are not `occupied` repeat the first, and their output is dropped.
  History* const* histories;
  LaneSet occupied;
  CpuHistoryPool* pool;

  /// Each takes an array with an entry for each lane, and hands those of `lanes` to their histories.
  void score(LaneSet lanes, const Score* scores) const;
  void push(LaneSet lanes, const ElectronOf<float>* electrons) const;
};

/// Each function takes a pack through one flight. It returns the lanes whose next event is of another kind,
/// or whose history has run away.
struct PackFlights {
  int lanes;
  LaneSet (*charged)(const TransportView&, const HistoryPack&);
  LaneSet (*photon)(const TransportView&, const HistoryPack&);
};

extern const PackFlights kBaselineFlights;
extern const PackFlights kAvx2Flights;  // on x86 only

}  // namespace voxgray
