#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/warp.cuh"
#include "tally/fixed_point.hpp"

/// The GPU's sums during one launch of the kernel. They have 64 bits, which is the most that it adds
/// atomically, and are folded into the run's 128-bit sums after each launch.
namespace voxgray {

/// The type that atomicAdd takes.
using Atomic64 = unsigned long long;

/// The most histories that a warp has under way. Each has a seat, which is a number below this.
inline constexpr std::uint32_t kWarpHistories = 2 * kWarpSize;

/// The number of this warp's first seat among those of the whole launch. All lanes call it.
__device__ inline std::uint32_t first_seat_of_warp() {
  return (blockIdx.x * (blockDim.x / kWarpSize) + warp_in_block()) * kWarpHistories;
}

struct alignas(8) Deposit {
  std::uint32_t voxel, units;
};

/// What the tally tells the host about a launch.
struct TallyStatus {
  std::uint32_t faults;  // Fault bits
  /// The most entries that a history has needed in the spill area, if that came near its capacity. Beyond the
  /// capacity, the launch is void.
  std::uint32_t spill_needed;
};

/// A total's square goes into one of two sums: a *fine* one in the tally's own unit, or a *coarse* one in
/// multiples of 2²⁸; see tallied_square. One of them lies beside the voxel's plain sum, and costs next to
/// nothing. The other costs a request of its own. How they are shared changes no bit of their total.
struct SquareSums {
  std::uint32_t fine_below = kLeastRoundedTotal;  // the totals whose squares go into the fine sum
  bool fine_is_paired = false;

  /// For a launch in which most totals are small, as those of split photons. The fewer its histories, the
  /// larger the squares that cannot overflow the fine sum. The margin covers their rounding.
  static SquareSums for_small_totals(std::uint64_t histories) {
    const double most = 0.99 * std::sqrt(0x1p64 / static_cast<double>(std::max<std::uint64_t>(histories, 1)));
    return {std::max(static_cast<std::uint32_t>(most), kLeastRoundedTotal), true};
  }

  struct Parts {
    Atomic64 paired, apart;
  };
  [[nodiscard]] __device__ Parts of(std::uint32_t total) const {
    const bool fine = total < fine_below;
    const Atomic64 value = tallied_square(total) >> (fine ? 0 : kSquareShift);
    return fine == fine_is_paired ? Parts{value, 0} : Parts{0, value};
  }
  /// Either may be negative, and then wraps round, as its sum does back.
  [[nodiscard]] __device__ Parts change(std::uint32_t before, std::uint32_t after) const {
    return {of(after).paired - of(before).paired, of(after).apart - of(before).apart};
  }
};

/// The sums of one launch, of at most kMaxLaunchHistories histories.
struct LaunchTally {
  Atomic64* pairs;  // [voxel]{sum, the paired squares}: the two share a memory sector
  Atomic64* apart;  // [voxel]: the other squares
  Deposit* spill;   // [seat][spill_capacity], fewer than 2³² in all
  std::uint32_t spill_capacity;
  std::uint32_t head_entries;  // the deposits that a history keeps in shared memory, before it spills
  TallyStatus* status;
  SquareSums squares;

  /// A history's total in a voxel has grown. This adds the change in the total, and the change in its square.
  /// Over all the history's deposits there, those add up to the total and its square, exactly.
  __device__ void grow(std::uint32_t voxel, std::uint32_t before, std::uint32_t after) const {
    const SquareSums::Parts change = squares.change(before, after);
    atomicAdd(pairs + 2 * std::size_t{voxel}, Atomic64{after - before});
    if (change.paired != 0) atomicAdd(pairs + 2 * std::size_t{voxel} + 1, change.paired);
    if (change.apart != 0) atomicAdd(apart + voxel, change.apart);
  }

  /// As `grow`, for all lanes together. A voxel's sum and square are neighbours in memory, and cost one
  /// request if they go out in one instruction. So lanes work in twos: first the even lane adds its sum while
  /// the odd one adds that voxel's square for it, and then the other way round.
  __device__ void grow_in_pairs(std::uint32_t voxel, std::uint32_t before, std::uint32_t after) const {
    const std::uint32_t odd = lane() % 2;
    const Atomic64 own_sum = after - before;
    const SquareSums::Parts change = squares.change(before, after);
    const Atomic64 partners_square = __shfl_xor_sync(kAllLanes, change.paired, 1);
    const std::uint32_t own = 2 * voxel;                                 // where own_sum goes
    const std::uint32_t other = __shfl_xor_sync(kAllLanes, own, 1) + 1;  // and partners_square
    const Atomic64 first = odd ? partners_square : own_sum;
    const Atomic64 second = odd ? own_sum : partners_square;
    if (first != 0) atomicAdd(pairs + (odd ? other : own), first);
    if (second != 0) atomicAdd(pairs + (odd ? own : other), second);
    if (change.apart != 0) atomicAdd(apart + voxel, change.apart);
  }

  /// Moves a voxel's sums into the wide ones.
  __device__ void fold(std::uint32_t voxel, VoxelSums& sums) const {
    auto& pair = reinterpret_cast<ulonglong2*>(pairs)[voxel];
    const ulonglong2 scored = pair;
    if (scored.x == 0) return;
    VoxelSums wide = sums;
    wide.sum += {scored.x, 0};
    const Atomic64 others = apart[voxel];
    wide.squares += squares.fine_is_paired ? WideSum::of_squares(others, scored.y)
                                           : WideSum::of_squares(scored.y, others);
    sums = wide;
    pair = {0, 0};
    if (others != 0) apart[voxel] = 0;
  }
};

}  // namespace voxgray
