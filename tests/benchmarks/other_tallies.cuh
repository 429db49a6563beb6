#pragma once

#include <cstdint>

#include "tally/launch_tally.cuh"

/// What the warp buffer is measured against. Each has its interface.
namespace voxgray {

/// No uncertainty: each deposit goes straight into the sum.
class DoseOnly {
 public:
  struct Shared {};

  __device__ DoseOnly(Shared& /*shared*/, Deposit* /*heads*/, const LaunchTally& tally) : tally_(tally) {}
  __device__ void add(std::uint32_t /*seat*/, std::uint32_t& /*count*/, Deposit deposit) {
    atomicAdd(tally_.pairs + 2 * deposit.voxel, Atomic64{deposit.units});
  }
  __device__ void flush(bool /*ended*/, std::uint32_t /*seat*/, std::uint32_t& /*count*/) {}

 private:
  const LaunchTally& tally_;
};

/// A list in global memory for each history, which its lane merges and flushes alone. With `Hashed`, a table
/// in the second half of its memory finds a voxel's entry; without, the list is searched.
template <bool Hashed>
class ThreadTally {
 public:
  struct Shared {};

  __device__ ThreadTally(Shared& /*shared*/, Deposit* /*heads*/, const LaunchTally& tally) : tally_(tally) {}

  __device__ void add(std::uint32_t seat, std::uint32_t& count, Deposit deposit) {
    turn_to(seat);
    const auto [voxel, units] = deposit;
    const std::uint32_t index = Hashed ? find_hashed(voxel, count) : find(voxel, count);
    if (index < count) {
      list_[index].units += units;
    } else if (count < tally_.spill_capacity / 2) {
      list_[count++] = {voxel, units};
    } else {
      tally_.status->spill_needed = tally_.spill_capacity + 1;
    }
  }

  __device__ void flush(bool ended, std::uint32_t seat, std::uint32_t& count) {
    if (!ended) return;
    turn_to(seat);
    for (std::uint32_t i = 0; i < count; ++i) {
      const Deposit entry = list_[i];
      tally_.grow(entry.voxel, 0, entry.units);
      if constexpr (Hashed) {
        for (std::uint32_t slot = home(entry.voxel); table()[slot] != 0; slot = after(slot))
          table()[slot] = 0;
      }
    }
    count = 0;
  }

 private:
  __device__ void turn_to(std::uint32_t seat) {
    list_ = tally_.spill + std::size_t{first_seat_ + seat} * tally_.spill_capacity;
  }

  /// Holds one more than an entry's index, or zero.
  __device__ std::uint32_t* table() const {
    return reinterpret_cast<std::uint32_t*>(list_ + tally_.spill_capacity / 2);
  }
  __device__ std::uint32_t home(std::uint32_t voxel) const {
    return __umulhi(voxel * 0x9e3779b1U, tally_.spill_capacity);
  }
  __device__ std::uint32_t after(std::uint32_t slot) const {
    return slot + 1 == tally_.spill_capacity ? 0 : slot + 1;
  }

  __device__ std::uint32_t find(std::uint32_t voxel, std::uint32_t count) const {
    std::uint32_t index = 0;
    while (index < count && list_[index].voxel != voxel) ++index;
    return index;
  }

  __device__ std::uint32_t find_hashed(std::uint32_t voxel, std::uint32_t count) const {
    std::uint32_t slot = home(voxel);
    for (; table()[slot] != 0; slot = after(slot)) {
      if (list_[table()[slot] - 1].voxel == voxel) return table()[slot] - 1;
    }
    if (count < tally_.spill_capacity / 2) table()[slot] = count + 1;
    return count;
  }

  const LaunchTally& tally_;
  std::uint32_t first_seat_ = first_seat_of_warp();
  Deposit* list_ = nullptr;
};

}  // namespace voxgray
