#pragma once

#include <cstdint>

#include "core/warp.cuh"
#include "engine/cuda/warp_scheduler.cuh"
#include "engine/transport/history.hpp"
#include "tally/launch_tally.cuh"

/// A warp has more histories than lanes, so that it can find 32 that need the same work. Each lane holds one
/// in its registers, and the others are parked in shared memory. Before each turn, lanes whose histories need
/// other work than the chosen one swap them for parked ones that need it.
namespace voxgray {

/// A history, and all that goes with it from lane to lane.
struct PooledHistory {
  History history;
  /// The next free entry of its stack. The remainder by kWarpHistories is the history's seat in the warp,
  /// which also names its list of deposits.
  std::uint32_t stack_top = 0;
  std::uint32_t deposits = 0;  // in that list

  [[nodiscard]] __device__ Work wanted() const { return work_for(history.next); }
  [[nodiscard]] __device__ std::uint32_t seat() const { return stack_top % kWarpHistories; }
};

/// The same in five reads of 16 bytes. Their odd number puts neighbouring places into different banks.
struct ParkedHistory {
  uint4 counts;  // x holds four small fields, the wanted work in its lowest byte
  uint4 stream;
  float4 position, direction, lengths;
};

class HistoryPool {
 public:
  /// All lanes call it. Lane i minds place i, if there are so many, and `first` is the history to park there.
  __device__ HistoryPool(ParkedHistory* places, std::uint32_t count, std::uint8_t* offers,
                         const PooledHistory& first)
      : places_(places), count_(count), offers_(offers) {
    if (lane() < count) places[lane()] = packed(first);
    __syncwarp();
  }

  /// The work that the history needs which this lane minds.
  [[nodiscard]] __device__ Work parked_work() const {
    return lane() < count_ ? static_cast<Work>(places_[lane()].counts.x & 0xffU) : Work::kNone;
  }

  /// All lanes call it. The n-th lane that needs other work swaps with the n-th place that needs the chosen.
  __device__ void gather(Work chosen, Work parked, PooledHistory& own) {
    const unsigned offering = __ballot_sync(kAllLanes, parked == chosen);
    const unsigned asking = __ballot_sync(kAllLanes, own.wanted() != chosen);
    const std::uint32_t swaps = min(__popc(offering), __popc(asking));
    if (swaps == 0) return;
    if (parked == chosen) offers_[rank_in(offering)] = lane();
    __syncwarp();
    const std::uint32_t rank = rank_in(asking);
    if ((own.wanted() != chosen) & (rank < swaps)) {
      ParkedHistory& place = places_[offers_[rank]];
      const ParkedHistory taken = place;
      place = packed(own);
      unpack(taken, own);
    }
    __syncwarp();
  }

 private:
  static_assert(sizeof(History) == 88, "a new field must be parked too");

  __device__ static ParkedHistory packed(const PooledHistory& pooled) {
    const History& h = pooled.history;
    const std::uint32_t small = static_cast<std::uint32_t>(pooled.wanted()) +
                                (static_cast<std::uint32_t>(h.next) << 8) +
                                (static_cast<std::uint32_t>(h.kind) << 12) + (h.type_number << 16);
    return {{small, pooled.stack_top, pooled.deposits, h.voxel},
            {static_cast<std::uint32_t>(h.stream.history), static_cast<std::uint32_t>(h.stream.history >> 32),
             h.stream.blocks_drawn, static_cast<std::uint32_t>(h.step.code)},
            {h.position.x, h.position.y, h.position.z, h.energy},
            {h.direction.x, h.direction.y, h.direction.z, h.weight},
            {h.to_hinge, h.after_hinge, h.deposit, h.escaped}};
  }

  __device__ static void unpack(const ParkedHistory& parked, PooledHistory& pooled) {
    History& h = pooled.history;
    const std::uint32_t small = parked.counts.x;
    h.next = static_cast<Event>((small >> 8) & 0xfU);
    h.kind = static_cast<ParticleKind>((small >> 12) & 0xfU);
    h.type_number = small >> 16;
    pooled.stack_top = parked.counts.y;
    pooled.deposits = parked.counts.z;
    h.voxel = parked.counts.w;
    h.stream = {std::uint64_t{parked.stream.y} << 32 | parked.stream.x, parked.stream.z};
    h.step = {static_cast<int>(parked.stream.w)};
    h.position = {parked.position.x, parked.position.y, parked.position.z};
    h.energy = parked.position.w;
    h.direction = {parked.direction.x, parked.direction.y, parked.direction.z};
    h.weight = parked.direction.w;
    h.to_hinge = parked.lengths.x;
    h.after_hinge = parked.lengths.y;
    h.deposit = parked.lengths.z;
    h.escaped = parked.lengths.w;
  }

  ParkedHistory* places_;
  std::uint32_t count_;
  std::uint8_t* offers_;  // the places that are on offer in this turn, in order
};

}  // namespace voxgray
