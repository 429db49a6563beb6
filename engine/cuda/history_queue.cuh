#pragma once

#include <cstdint>

#include "core/warp.cuh"
#include "engine/cuda/launch.cuh"

namespace voxgray {

/// A warp's share of the launch's histories. It takes them in chunks, because one counter for all threads
/// would be the bottleneck.
struct HistoryQueue {
  std::uint32_t next, end;  // what is left of its chunk, counted from the launch's first history

  /// All lanes call it. Returns true to those that asked and got a number. Lane zero keeps the books.
  __device__ bool take(const Launch& launch, bool asks, std::uint32_t& number) {
    const unsigned askers = __ballot_sync(kAllLanes, asks);
    if (lane() == 0 && next == end) {
      next = min(atomicAdd(&launch.status->histories_taken, launch.chunk), launch.history_count);
      end = min(next + launch.chunk, launch.history_count);
    }
    __syncwarp();
    const std::uint32_t first = next;
    __syncwarp();
    if (lane() == 0) next = min(first + __popc(askers), end);
    number = first + rank_in(askers);
    return asks & (number < end);
  }

  /// All lanes call it.
  __device__ bool exhausted(const Launch& launch) const {
    return __any_sync(kAllLanes, lane() == 0 && next == launch.history_count);
  }
};

}  // namespace voxgray
