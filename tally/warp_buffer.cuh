#pragma once

#include <cstdint>

#include "core/assert.hpp"
#include "core/fault.hpp"
#include "core/scratch.cuh"
#include "tally/launch_tally.cuh"

namespace voxgray {

/// Collects the deposits of the histories that a warp has under way, so that each history's total in a voxel
/// can be squared. docs/methods/uncertainty.md has a diagram.
///
/// 1. Each history appends its deposits to a list of its own, without searching it. The list begins in shared
///    memory, and goes on in the spill area in global memory.
/// 2. When histories have ended, the whole warp lays their lists end to end, and takes 32 deposits at a time.
///    So every lane has work, however unequal the lists are.
/// 3. A hash table in shared memory keeps each history's running total in each voxel.
/// 4. What a deposit adds to that total, and to its square, goes into the tally.
class WarpBuffer {
 public:
  /// A voxel is looked for in a window of kProbes slots. The window is shifted by kProbes for each lane, so
  /// two histories never share a slot for the same voxel, and the voxel alone is the key.
  static constexpr std::uint32_t kProbes = 8;
  static constexpr std::uint32_t kWindows = kProbes * kWarpSize;
  static constexpr std::uint32_t kSlots = kWindows + kProbes;

  struct alignas(16) Shared {
    std::uint32_t keys[kSlots];  // one more than the voxel, or zero for a free slot
    std::uint32_t totals[kSlots];
    std::uint32_t deferred[kWarpSize];  // how many of a lane's deposits wait for the next round
    std::uint32_t runs[kWarpSize];      // a round's lists, in order: 32 × where it begins + its lane
    std::uint8_t seats[kWarpSize];      // of the history that each lane is flushing
    std::uint32_t first_seat;           // kept here, to spare a register
  };

  /// All lanes call it, in blocks of whole warps. `heads` is shared memory for the lists:
  /// [seat][head_entries].
  __device__ WarpBuffer(Shared& shared, Deposit* heads, const LaunchTally& tally)
      : shared_(shared), heads_(heads), tally_(tally) {
    clear_table();
    shared_.deferred[lane()] = 0;
    const std::uint32_t first_seat = first_seat_of_warp();
    if (lane() == 0) shared_.first_seat = first_seat;
    __syncwarp();
  }

  /// `count` is the length of the seat's list.
  __device__ void add(std::uint32_t seat, std::uint32_t& count, Deposit deposit) {
    store(seat, count++, deposit);
  }

  /// All lanes call it. The histories of those that pass true go into the tally, which empties their lists.
  __device__ void flush(bool ended, std::uint32_t seat, std::uint32_t& count) {
    std::uint32_t left = ended ? count : 0;
    if (left > tally_.head_entries) {
      const std::uint32_t spilled = left - tally_.head_entries;
      if (spilled > tally_.spill_capacity / 3 * 2) atomicMax(&tally_.status->spill_needed, spilled);
      if (spilled > tally_.spill_capacity) left = 0;  // deposits were lost, and the launch is void
      constexpr std::uint32_t kEntriesInLine = 128 / sizeof(Deposit);
#pragma unroll 1
      for (std::uint32_t index = tally_.head_entries; index < left; index += kEntriesInLine)
        prefetch_scratch(in_spill(seat, index));
    }
    if (ended) count = 0;
    shared_.seats[lane()] = seat;
    while (__any_sync(kAllLanes, left > 0)) left = flush_round(left);
  }

 private:
  /// The deposits in a round that has several lists. They leave the table half empty, so few are deferred.
  static constexpr std::uint32_t kRoundEntries = kWindows / 2;

  /// The first slot of a history's window for a key: the top bits of the key times 2³²/φ, and the lane's
  /// shift.
  __device__ static std::uint32_t window(std::uint32_t key, std::uint32_t owner) {
    constexpr std::uint32_t kGoldenRatio = 0x9e3779b1U;
    constexpr int kHashBits = 8;
    static_assert(kWindows == 1U << kHashBits);
    return (((key * kGoldenRatio) >> (32 - kHashBits)) + kProbes * owner) % kWindows;
  }

  /// What does not fit the spill area overwrites its last entry; flush then voids the launch.
  __device__ uint2* in_spill(std::uint32_t seat, std::uint32_t index) const {
    const std::uint32_t row = (shared_.first_seat + seat) * tally_.spill_capacity;
    const std::uint32_t place = min(index - tally_.head_entries, tally_.spill_capacity - 1);
    return reinterpret_cast<uint2*>(tally_.spill) + (row + place);
  }

  __device__ void store(std::uint32_t seat, std::uint32_t index, Deposit deposit) {
    if (index < tally_.head_entries) {
      heads_[seat * tally_.head_entries + index] = deposit;
    } else {
      write_scratch(in_spill(seat, index), uint2{deposit.voxel, deposit.units});
    }
  }

  __device__ Deposit load(std::uint32_t seat, std::uint32_t index) const {
    if (index < tally_.head_entries) return heads_[seat * tally_.head_entries + index];
    const uint2 entry = read_scratch(in_spill(seat, index));
    return {entry.x, entry.y};
  }

  /// Each lane clears four slots at a time.
  __device__ void clear_table() {
    for (std::uint32_t first = 0; first < kSlots / 4; first += kWarpSize) {
      if (first + lane() >= kSlots / 4) break;
      reinterpret_cast<uint4*>(shared_.keys)[first + lane()] = {};
      reinterpret_cast<uint4*>(shared_.totals)[first + lane()] = {};
    }
  }

  /// A round fills the table and clears it again. It takes as many lists as suit the table, and one at least.
  /// `count` is the length of this lane's list, or zero if its history goes on. Returns what is left of it.
  __device__ std::uint32_t flush_round(std::uint32_t count) {
    constexpr std::uint32_t kNowhere = UINT32_MAX / 2;  // beyond any round, even after a subtraction
    const std::uint32_t end = warp_running_sum(count);  // of this lane's list, with all laid end to end
    const bool is_first = end == count;
    const bool taken = (count > 0) & (is_first | (end <= kRoundEntries));
    const std::uint32_t start = taken ? end - count : kNowhere;
    const std::uint32_t total = warp_max(taken ? end : 0);
    VOXGRAY_ASSERT(total > 0);
    const std::uint32_t rank = rank_in(__ballot_sync(kAllLanes, taken));
    if (taken) shared_.runs[rank] = start * kWarpSize + lane();
    __syncwarp();

    const std::uint32_t* runs_ahead = shared_.runs;  // the lists that begin at `first` or later
    std::uint32_t overflows = 0;
#pragma unroll 1
    for (std::uint32_t first = 0; first < total; first += kWarpSize) {
      // This lane takes deposit first + lane. That is in the last list to begin at or before it, which may
      // have begun in an earlier pass. Lanes past the end read the last deposit, and add nothing.
      const std::uint32_t starts = warp_sum(bit_at(start - first));  // bit i: a list begins at first + i
      const int lists_begun = __popc(starts << (kWarpSize - 1 - lane()));
      const std::uint32_t run = runs_ahead[lists_begun - 1];
      runs_ahead += __popc(starts);
      const std::uint32_t owner = run % kWarpSize;
      const std::uint32_t index = min(first + lane(), total - 1) - run / kWarpSize;
      const Deposit deposit = load(shared_.seats[owner], index);
      const auto [before, after] = merge(owner, deposit, first + lane() < total);
      overflows |= after < before ? 1 : 0;
      tally_.grow_in_pairs(deposit.voxel, before, after);
    }
    __syncwarp();
    if (overflows != 0) atomicOr(&tally_.status->faults, kTallyOverflow);
    clear_table();
    const std::uint32_t deferred = shared_.deferred[lane()];
    shared_.deferred[lane()] = 0;
    return taken ? deferred : count;
  }

  struct Growth {
    std::uint32_t before, after;
  };

  /// All lanes call it. Gives the history's total in the voxel before and after the deposit. A
  /// deposit that finds its window full goes back to its list for the next round; so do all later ones of
  /// that voxel, which keeps the totals whole.
  __device__ Growth merge(std::uint32_t owner, Deposit deposit, bool valid) {
    const std::uint32_t key = deposit.voxel + 1;
    std::uint32_t slot = window(key, owner);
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
      if (searching & valid) store(shared_.seats[owner], atomicAdd(&shared_.deferred[owner], 1), deposit);
      if (searching) units = 0;
    }
    const std::uint32_t before = atomicAdd(&shared_.totals[slot], units);
    return {before, before + units};
  }

  Shared& shared_;
  Deposit* heads_;
  const LaunchTally& tally_;
};

}  // namespace voxgray
