#pragma once

#include <cstdint>

#include "engine/transport/history.hpp"
#include "tally/launch_tally.cuh"

namespace voxgray {

/// The code that a warp can run next.
enum class Work : std::uint8_t { kRefill, kPhotons, kCharged, kRare, kNone };

__device__ inline Work work_for(Event event) {
  return static_cast<Work>(min(static_cast<int>(event), static_cast<int>(Work::kRare)));
}

/// Picks the work that most lanes need. Lanes that are passed over add to their work's claim, so rare work
/// runs when waiting for more lanes would cost more than running it with few.
class WarpScheduler {
 public:
  /// All lanes call it and get the same answer.
  __device__ Work choose(Work wanted, const int* tune) {
    const std::uint32_t counts = count_lanes(wanted);
    if (counts == 0) return Work::kNone;
    std::uint32_t best = 0;
#pragma unroll
    for (std::uint32_t work = 0; work < kKinds; ++work) {
      const std::uint32_t lanes = (counts >> (8 * work)) & 0xffU;
      best = max(best, (waited_[work] + tune[work] * lanes) * kKinds + work);
      waited_[work] += lanes;
    }
    best %= kKinds;
#pragma unroll
    for (std::uint32_t work = 0; work < kKinds; ++work) {
      if (work == best) waited_[work] = 0;
    }
    return static_cast<Work>(best);
  }

 private:
  static constexpr std::uint32_t kKinds = 4;

  /// A byte for each kind of work.
  __device__ static std::uint32_t count_lanes(Work wanted) {
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(kAllLanes, wanted == Work::kNone ? 0U : 1U << (8 * static_cast<int>(wanted)));
#else
    std::uint32_t counts = 0;
    for (std::uint32_t work = 0; work < kKinds; ++work) {
      counts |= __popc(__ballot_sync(kAllLanes, wanted == static_cast<Work>(work))) << (8 * work);
    }
    return counts;
#endif
  }

  std::uint32_t waited_[kKinds] = {};
};

}  // namespace voxgray
