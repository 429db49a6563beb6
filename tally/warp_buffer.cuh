#pragma once

#include <cstdint>

#include "core/fault.hpp"
#include "tally/launch_tally.cuh"

namespace voxgray {

/// The sparse record of the 32 histories that a warp is running.
///
/// Each lane appends its deposits to a list in shared memory, which continues in global memory when it is
/// full. When histories have ended, the whole warp takes their lists end to end, 32 deposits at a time,
/// and merges them by history and voxel in a shared hash table. What each adds to its total, and to the
/// square of that total, goes into the tally.
class WarpBuffer {
 public:
  static constexpr std::uint32_t kEntries = 12;  // a lane, in shared memory

  /// A voxel's window of slots is shifted by kProbes for each lane, so histories never share a slot for the
  /// same voxel, and the voxel alone is the key.
  static constexpr std::uint32_t kProbes = 8;
  static constexpr std::uint32_t kWindows = kProbes * kWarpSize;
  static constexpr std::uint32_t kSlots = kWindows + kProbes;

  struct alignas(16) Shared {
    std::uint32_t keys[kSlots];  // one more than the voxel, or zero
    std::uint32_t totals[kSlots];
    Deposit lists[kWarpSize][kEntries + 1];  // padded, so that the lists begin in different banks
    std::uint32_t deferred[kWarpSize];
    std::uint32_t runs[kWarpSize];  // of a round, in order: where a list begins, times 32, plus its lane
  };

  /// All lanes call it, in blocks of whole warps.
  __device__ WarpBuffer(Shared& shared, const LaunchTally& tally)
      : shared_(shared), tally_(tally), row_((blockIdx.x * blockDim.x + threadIdx.x) * tally.spill_capacity) {
    clear_table();
    shared_.deferred[lane()] = 0;
  }

  __device__ void add(std::uint32_t voxel, std::uint32_t units) { store(lane(), count_++, {voxel, units}); }

  /// All lanes call it. The histories of those that pass true go into the tally.
  __device__ void flush(bool ended) {
    if (ended && count_ > kEntries + tally_.spill_capacity) {
      atomicMax(&tally_.status->spill_needed, count_ - kEntries);
      count_ = 0;
    }
    while (__any_sync(kAllLanes, ended & (count_ > 0))) flush_round(ended ? count_ : 0);
  }

 private:
  static constexpr std::uint32_t kRoundEntries = kWindows / 2;

  __device__ std::uint32_t row(std::uint32_t owner) const {
    return row_ + (owner - lane()) * tally_.spill_capacity;
  }

  /// What does not fit the spill area overwrites its last entry; flush then voids the launch.
  __device__ void store(std::uint32_t owner, std::uint32_t index, Deposit deposit) {
    if (index < kEntries) {
      shared_.lists[owner][index] = deposit;
    } else {
      auto* entry = reinterpret_cast<uint2*>(tally_.spill) +
                    (row(owner) + min(index - kEntries, tally_.spill_capacity - 1));
      __stcg(entry, {deposit.voxel, deposit.units});
    }
  }

  __device__ Deposit load(std::uint32_t owner, std::uint32_t index) const {
    if (index < kEntries) return shared_.lists[owner][index];
    const uint2 entry =
        __ldcg(reinterpret_cast<const uint2*>(tally_.spill) + (row(owner) + index - kEntries));
    return {entry.x, entry.y};
  }

  __device__ void clear_table() {
    for (std::uint32_t first = 0; first < kSlots / 4; first += kWarpSize) {
      if (first + lane() >= kSlots / 4) break;
      reinterpret_cast<uint4*>(shared_.keys)[first + lane()] = {};
      reinterpret_cast<uint4*>(shared_.totals)[first + lane()] = {};
    }
  }

  /// Takes as many lists as suit the table, and one at least.
  __device__ void flush_round(std::uint32_t count) {
    const std::uint32_t end = warp_running_sum(count);
    const bool taken = (count > 0) & ((end == count) | (end <= kRoundEntries));
    const std::uint32_t start = taken ? end - count : UINT32_MAX / 2;
    const std::uint32_t total = warp_max(taken ? end : 0);
    const std::uint32_t rank = rank_in(__ballot_sync(kAllLanes, taken));
    if (taken) shared_.runs[rank] = start * kWarpSize + lane();
    __syncwarp();

    const std::uint32_t* runs_before = shared_.runs;
    std::uint32_t overflows = 0;
#pragma unroll 1
    for (std::uint32_t first = 0; first < total; first += kWarpSize) {
      const std::uint32_t starts = warp_sum(bit_at(start - first));  // of the lists that begin among these 32
      const std::uint32_t run = runs_before[__popc(starts << (kWarpSize - 1 - lane())) - 1];
      runs_before += __popc(starts);
      const std::uint32_t owner = run % kWarpSize;
      const Deposit deposit = load(owner, min(first + lane(), total - 1) - run / kWarpSize);
      const auto [before, after] = merge(owner, deposit, first + lane() < total);
      overflows |= after < before ? 1 : 0;
      tally_.grow_in_pairs(deposit.voxel, before, after);
    }
    __syncwarp();
    if (overflows != 0) atomicOr(&tally_.status->faults, kTallyOverflow);
    clear_table();
    if (taken) {
      count_ = shared_.deferred[lane()];
      shared_.deferred[lane()] = 0;
    }
  }

  struct Growth {
    std::uint32_t before, after;
  };

  /// All lanes call it. Gives the history's total in the voxel before and after the deposit. A
  /// deposit that finds its window full goes back to its list for the next round; so do all later ones of
  /// that voxel, which keeps the totals whole.
  __device__ Growth merge(std::uint32_t owner, Deposit deposit, bool valid) {
    const std::uint32_t key = deposit.voxel + 1;
    std::uint32_t slot = ((key * 0x9e3779b1U >> 24) + kProbes * owner) % kWindows;
    std::uint32_t units = valid ? deposit.units : 0;
    std::uint32_t probes_left = kProbes;
    bool searching = false;
    // Lanes that have found their slot find it again, which keeps the warp together.
#pragma unroll 1
    do {
      const std::uint32_t found = atomicCAS(&shared_.keys[slot], 0, key);
      searching = (found != 0) & (found != key);
      slot += searching ? 1 : 0;
    } while (__any_sync(kAllLanes, searching) & (--probes_left > 0));
    if (probes_left == 0) [[unlikely]] {
      __syncwarp();  // the entries that a deferred deposit overwrites have been read
      if (searching & valid) store(owner, atomicAdd(&shared_.deferred[owner], 1), deposit);
      if (searching) units = 0;
    }
    const std::uint32_t before = atomicAdd(&shared_.totals[slot], units);
    return {before, before + units};
  }

  Shared& shared_;
  const LaunchTally& tally_;
  std::uint32_t row_;  // where this thread's part of the spill area begins
  std::uint32_t count_ = 0;
};

}  // namespace voxgray
