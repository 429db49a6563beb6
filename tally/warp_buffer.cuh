#pragma once

#include <cstdint>

#include "core/fault.hpp"
#include "tally/launch_tally.cuh"

#ifndef VOXGRAY_ENTRIES
#define VOXGRAY_ENTRIES 12
#endif

namespace voxgray {

/// The sparse record of the 32 histories that a warp is running.
///
/// Each lane appends its deposits to a list in shared memory, which continues in global memory when it is
/// full. When histories have ended, the whole warp takes their lists end to end, 32 deposits at a time,
/// merges them by history and voxel in a shared hash table, and adds each total and its square to the tally.
class WarpBuffer {
 public:
  static constexpr std::uint32_t kEntries = VOXGRAY_ENTRIES;  // a lane, in shared memory

  /// A voxel's window of slots is shifted by kProbes for each lane, so histories never share a slot for the
  /// same voxel, and the voxel alone is the key.
  static constexpr std::uint32_t kProbes = 8;
  static constexpr std::uint32_t kSlots = kProbes * kWarpSize;

  struct Shared {
    Deposit lists[kEntries][kWarpSize + 1];  // padded, so that one lane's list lies in different banks
    Deposit table[kSlots];
    std::uint32_t deferred[kWarpSize];
    std::uint8_t claimed[kSlots];
  };

  /// All lanes call it, in blocks of whole warps.
  __device__ WarpBuffer(Shared& shared, const LaunchTally& tally) : shared_(shared), tally_(tally) {
    for (std::uint32_t slot = lane(); slot < kSlots; slot += kWarpSize) shared_.table[slot] = {kEmpty, 0};
    shared_.deferred[lane()] = 0;
    __syncwarp();
  }

  __device__ void add(std::uint32_t voxel, std::uint32_t units) { store(lane(), count_++, {voxel, units}); }

  /// All lanes call it. The histories of those that pass true go into the tally.
  __device__ void flush(bool ended) {
    if (ended && count_ > kEntries + tally_.spill_capacity) {
      atomicMax(&tally_.status->spill_needed, count_ - kEntries);
      count_ = 0;
    }
    __syncwarp();
    while (__any_sync(kAllLanes, ended && count_ > 0)) flush_round(ended ? count_ : 0);
  }

 private:
  static constexpr std::uint32_t kEmpty = 0xffffffffU;
  static constexpr std::uint32_t kRoundEntries = kSlots * 5 / 8;

  __device__ static std::uint32_t lane() { return threadIdx.x % kWarpSize; }

  __device__ Deposit* spilled(std::uint32_t owner, std::uint32_t index) const {
    const std::uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x - lane() + owner;
    return tally_.spill + (std::size_t{thread} * tally_.spill_capacity + (index - kEntries));
  }

  __device__ void store(std::uint32_t owner, std::uint32_t index, Deposit deposit) {
    if (index < kEntries) {
      shared_.lists[index][owner] = deposit;
    } else if (index - kEntries < tally_.spill_capacity) {
      *spilled(owner, index) = deposit;
    }
  }

  /// Takes as many lists as suit the table, and one at least. A deposit that finds its window full goes back
  /// to its list for the next round; so do all later ones of that voxel, which keeps the totals whole.
  __device__ void flush_round(std::uint32_t count) {
    std::uint32_t end = count;
    for (std::uint32_t distance = 1; distance < kWarpSize; distance *= 2) {
      const std::uint32_t below = __shfl_up_sync(kAllLanes, end, distance);
      if (lane() >= distance) end += below;
    }
    const std::uint32_t start = end - count;
    const bool taken = count > 0 && (start == 0 || end <= kRoundEntries);
    const std::uint32_t total =
        __shfl_sync(kAllLanes, end, kWarpSize - 1 - __clz(static_cast<int>(__ballot_sync(kAllLanes, taken))));

    std::uint32_t claims = 0;
    for (std::uint32_t first = 0; first < total; first += kWarpSize) {
      const std::uint32_t position = first + lane();
      int owner = 0;
      for (int half = kWarpSize / 2; half > 0; half /= 2) {
        if (__shfl_sync(kAllLanes, end, owner + half - 1) <= position) owner += half;
      }
      const std::uint32_t index = position - __shfl_sync(kAllLanes, start, owner);
      Deposit deposit{};
      if (position < total) deposit = index < kEntries ? shared_.lists[index][owner] : *spilled(owner, index);
      __syncwarp();
      const std::uint32_t claim = position < total ? merge(owner, deposit) : kEmpty;
      const unsigned claimers = __ballot_sync(kAllLanes, claim != kEmpty);
      if (claim != kEmpty) {
        shared_.claimed[claims + __popc(claimers & ((1U << lane()) - 1))] = static_cast<std::uint8_t>(claim);
      }
      claims += __popc(claimers);
    }
    __syncwarp();
    drain(claims);
    if (taken) {
      count_ = shared_.deferred[lane()];
      shared_.deferred[lane()] = 0;
    }
    __syncwarp();
  }

  /// Returns the slot if this deposit is the first in it, and kEmpty otherwise.
  __device__ std::uint32_t merge(std::uint32_t owner, Deposit deposit) {
    const std::uint32_t window = (deposit.voxel * 0x9e3779b1U >> 24) + kProbes * owner;
    std::uint32_t slot = 0;
    std::uint32_t found = 0;
    bool placed = false;
#pragma unroll 1
    for (std::uint32_t probe = 0; probe < kProbes && !placed; ++probe) {
      slot = (window + probe) % kSlots;
      found = atomicCAS(&shared_.table[slot].voxel, kEmpty, deposit.voxel);
      placed = found == kEmpty || found == deposit.voxel;
    }
    if (!placed) {
      store(owner, atomicAdd(&shared_.deferred[owner], 1), deposit);
      return kEmpty;
    }
    if (atomicAdd(&shared_.table[slot].units, deposit.units) + deposit.units < deposit.units) {
      atomicOr(&tally_.status->faults, kTallyOverflow);
    }
    return found == kEmpty ? slot : kEmpty;
  }

  /// Two lanes to a slot: one adds the total, the other its square.
  __device__ void drain(std::uint32_t claims) {
    for (std::uint32_t first = 0; first < claims; first += kWarpSize / 2) {
      const std::uint32_t claim = first + lane() / 2;
      Deposit* slot = claim < claims ? &shared_.table[shared_.claimed[claim]] : nullptr;
      if (claim < claims) tally_.add(slot->voxel, slot->units, lane() % 2 == 1);
      __syncwarp();
      if (claim < claims && lane() % 2 == 0) *slot = {kEmpty, 0};
    }
  }

  Shared& shared_;
  const LaunchTally& tally_;
  std::uint32_t count_ = 0;
};

}  // namespace voxgray
