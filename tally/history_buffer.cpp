#include "tally/history_buffer.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

#include "core/assert.hpp"

namespace voxgray {
namespace {

/// The totals that a step asks for: about as many reads from memory as a core can have under way.
constexpr std::size_t kTotalsPerStep = 16;
/// A queue that has grown longer than this is worked off at once.
constexpr std::size_t kMostWaiting = 2048;
/// A sparse hash table keeps the searches short.
constexpr std::size_t kSlotsPerDeposit = 8;

/// The two words need not change together: they are read only when all threads are done.
void add_atomically(WideSum& sum, WideSum term) {
  const std::uint64_t before = std::atomic_ref(sum.low).fetch_add(term.low, std::memory_order_relaxed);
  const std::uint64_t high = term.high + (before + term.low < before ? 1 : 0);
  if (high != 0) std::atomic_ref(sum.high).fetch_add(high, std::memory_order_relaxed);
}

/// For x86, compilers make the builtin a fetch for reading unless they are told the processor. The addition
/// would then still have to wait for other cores to give the memory up.
void fetch_for_writing(const VoxelSums& sums) {
#ifdef __x86_64__
  asm volatile("prefetchw %0" : : "m"(sums));
#else
  __builtin_prefetch(&sums, 1);
#endif
}

}  // namespace

bool HistoryBuffer::add_history(std::span<const Deposit> deposits) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;  // 2⁶⁴/φ, which scatters neighbouring voxels
  if (deposits.empty()) return true;
  if (end_ + deposits.size() > totals_.size()) make_room(deposits.size());
  const std::size_t slots = std::bit_ceil(kSlotsPerDeposit * deposits.size());
  if (slots > places_.size()) places_.resize(slots);
  const int shift = 64 - std::countr_zero(slots);
  const std::size_t first = end_;
  std::size_t end = end_;
  bool fits = true;
  for (const Deposit deposit : deposits) {
    VOXGRAY_ASSERT(deposit.voxel < sums_.size());
    std::size_t slot = (deposit.voxel * kGoldenRatio) >> shift;
    while (places_[slot] > first && totals_[places_[slot] - 1].voxel != deposit.voxel)
      slot = (slot + 1) & (slots - 1);
    if (places_[slot] > first) {
      std::uint32_t& total = totals_[places_[slot] - 1].units;
      if (__builtin_add_overflow(total, deposit.units, &total)) fits = false;
    } else {
      totals_[end++] = deposit;
      places_[slot] = static_cast<std::uint32_t>(end);
    }
  }
  end_ = end;
  return fits;
}

void HistoryBuffer::step() {
  const std::span arrived(totals_.data() + added_, totals_.data() + fetched_);
  const std::span wanted(totals_.data() + fetched_, std::min(kTotalsPerStep, end_ - fetched_));
  added_ = fetched_;
  fetched_ += wanted.size();
  VoxelSums* const sums = sums_.data();
  for (const Deposit total : arrived) {
    add_atomically(sums[total.voxel].sum, {total.units, 0});
    add_atomically(sums[total.voxel].squares, WideSum::square_of(total.units));
  }
  for (const Deposit total : wanted) fetch_for_writing(sums[total.voxel]);
}

void HistoryBuffer::flush() {
  while (added_ < end_) step();
}

/// Moves the totals that wait to the front, and enlarges the queue if a history needs that.
void HistoryBuffer::make_room(std::size_t deposits) {
  while (end_ - added_ > kMostWaiting) step();
  std::shift_left(totals_.begin(), totals_.begin() + static_cast<std::ptrdiff_t>(end_),
                  static_cast<std::ptrdiff_t>(added_));
  fetched_ -= added_;
  end_ -= added_;
  added_ = 0;
  totals_.resize(std::max(totals_.size(), 4 * kMostWaiting + deposits));
  std::ranges::fill(places_, 0);
}

}  // namespace voxgray
