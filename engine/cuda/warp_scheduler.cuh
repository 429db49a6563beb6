#pragma once

#include <cstdint>

#include "core/warp.cuh"
#include "engine/transport/history.hpp"

namespace voxgray {

/// The code that a warp can run next.
enum class Work : std::uint32_t { kRefill, kPhotons, kCharged, kRare };

inline constexpr int kWorkKinds = 4;

__device__ inline Work work_for(Event event) {
  return static_cast<Work>(min(static_cast<std::uint32_t>(event), static_cast<std::uint32_t>(Work::kRare)));
}

/// Picks the work that most lanes need. Lanes that are passed over add to their work's claim, so rare work
/// runs when waiting for more lanes would cost more than running it with few. Lane i keeps the claim of work
/// i mod 4, so that the warp weighs all four at once.
class WarpScheduler {
 public:
  /// All lanes call it and get the same answer. A warp that is draining refills only when all else is done.
  __device__ Work choose(Work wanted, bool draining) {
    std::uint32_t counts = warp_sum(1U << (8 * static_cast<std::uint32_t>(wanted)));  // a byte for each work
    if (draining) counts &= ~0xffU;
    const std::uint32_t lanes = __byte_perm(counts, 0, 0x4440 + claim_ % kWorkKinds);
    const std::uint32_t best = warp_max(claim_ + lanes * (kWorkKinds * kReadyLaneWorth)) % kWorkKinds;
    claim_ = claim_ % kWorkKinds == best ? best : claim_ + lanes * kWorkKinds;
    return counts == 0 ? Work::kRefill : static_cast<Work>(best);
  }

 private:
  static constexpr std::uint32_t kReadyLaneWorth = 6;  // in lane-turns waited; 3 to 12 are about as fast

  std::uint32_t claim_ = lane() % kWorkKinds;  // lane-turns waited, above the two bits of the work
};

}  // namespace voxgray
