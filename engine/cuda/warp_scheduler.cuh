#pragma once

#include <cstdint>

#include "core/warp.cuh"
#include "engine/transport/history.hpp"

namespace voxgray {

/// The code that a warp can run next. A seat needs none once the launch has no history left for it.
enum class Work : std::uint32_t { kRefill, kPhotons, kCharged, kRare, kNone };

inline constexpr int kWorkKinds = 4;

/// The first events have their work's number, and the later ones are rare. An emission follows at once on a
/// refill, so a history that still waits for one is that of an empty seat.
__device__ inline Work work_for(Event event) {
  static_assert(static_cast<Work>(Event::kHistoryEnd) == Work::kRefill &&
                static_cast<Work>(Event::kPhotonFlight) == Work::kPhotons &&
                static_cast<Work>(Event::kChargedFlight) == Work::kCharged &&
                static_cast<Work>(Event::kHardCollision) == Work::kRare);
  if (event == Event::kEmission) return Work::kNone;
  return static_cast<Work>(min(static_cast<std::uint32_t>(event), static_cast<std::uint32_t>(Work::kRare)));
}

/// Picks the work that a warp runs in each turn. Histories that need other work sit the turn out, so it takes
/// the one with the highest bid:
///
///   bid = kReadyWorth × the histories that need it + the turns that those have waited, summed.
///
/// Common work wins by its numbers, and rare work when waiting for more would cost more than running it with
/// few lanes. Lane i bids for work i mod 4, so that the warp weighs all four at once.
class WarpScheduler {
 public:
  /// All lanes call it, with the needs of their own history and of the parked one, and get the same answer.
  __device__ Work choose(Work own, Work parked) {
    constexpr std::uint32_t kSelectByte = 0x4440;  // plus n, makes __byte_perm(x, 0, ...) byte n of x
    const std::uint32_t counts = warp_sum(vote_for(own) + vote_for(parked));
    const std::uint32_t own_work = claim_ % kWorkKinds;
    const std::uint32_t ready = __byte_perm(counts, 0, kSelectByte + own_work);
    const bool holds_back = (own_work == static_cast<std::uint32_t>(Work::kRare)) & !is_time_for_rare_work();
    const std::uint32_t bid = (holds_back ? own_work : claim_) + ready * (kWorkKinds * kReadyWorth);
    const std::uint32_t winner = warp_max(bid) % kWorkKinds;
    claim_ = own_work == winner ? winner : claim_ + ready * kWorkKinds;
    return counts == 0 ? Work::kNone : static_cast<Work>(winner);
  }

 private:
  static constexpr std::uint32_t kReadyWorth = 8;  // measured: 5 to 20 are about as fast

  /// Rare work is long code, which pushes the flights out of the instruction cache of the whole
  /// multiprocessor. So its warps count the waiting for it only in one of every eight spans of their common
  /// clock, and then run it at about the same time. A span of 2¹⁴ cycles is two or three turns.
  __device__ static bool is_time_for_rare_work() {
    return (static_cast<std::uint32_t>(clock()) >> 14) % 8 == 0;
  }

  /// One in the work's byte. kNone has none.
  __device__ static std::uint32_t vote_for(Work work) { return bit_at(8 * static_cast<std::uint32_t>(work)); }

  /// kWorkKinds × the turns waited + the work's number. The highest bid thus names its own work.
  std::uint32_t claim_ = lane() % kWorkKinds;
};

}  // namespace voxgray
