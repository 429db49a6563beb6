#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "tally/fixed_point.hpp"

namespace voxgray {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kAllLanes = 0xffffffffU;

/// The type that atomicAdd takes.
using Atomic64 = unsigned long long;

struct alignas(8) Deposit {
  std::uint32_t voxel, units;
};

/// What the tally tells the host about a launch.
struct TallyStatus {
  std::uint32_t faults;        // Fault bits
  std::uint32_t spill_needed;  // entries a thread, if the spill area was too small; the launch is then void
};

/// The sums of one launch, of at most SquareTerm::kMaxHistories histories.
struct LaunchTally {
  Atomic64* pairs;          // [voxel]{sum, shifted squares}: the two share a memory sector
  Atomic64* small_squares;  // [voxel]
  Deposit* spill;           // [thread][spill_capacity]
  std::uint32_t spill_capacity;
  TallyStatus* status;

  __device__ void add_sum(std::uint32_t voxel, std::uint32_t total) const {
    atomicAdd(pairs + 2 * std::size_t{voxel}, Atomic64{total});
  }

  /// Adds the total, or its square. Neighbouring lanes add the two in one instruction.
  __device__ void add(std::uint32_t voxel, std::uint32_t total, bool squared) const {
    const SquareTerm term = SquareTerm::of(total);
    Atomic64* target = squared && !term.shifted ? small_squares + voxel
                                                : pairs + (2 * std::size_t{voxel} + (squared ? 1 : 0));
    atomicAdd(target, Atomic64{squared ? term.value : total});
  }

  /// Moves a voxel's sums into the wide ones.
  __device__ void fold(std::uint32_t voxel, VoxelSums& sums) const {
    auto& pair = reinterpret_cast<ulonglong2*>(pairs)[voxel];
    const ulonglong2 scored = pair;
    if (scored.x == 0) return;
    VoxelSums wide = sums;
    wide.sum += {scored.x, 0};
    wide.squares += WideSum::shifted_back(scored.y);
    wide.squares += {small_squares[voxel], 0};
    sums = wide;
    pair = {0, 0};
    small_squares[voxel] = 0;
  }
};

}  // namespace voxgray
