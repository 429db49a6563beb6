#pragma once

#include <cstdint>

#include "core/warp.cuh"
#include "engine/backend/column.hpp"
#include "engine/cuda/device_array.cuh"
#include "tally/launch_tally.cuh"

/// Compacts a beamlet's tally on the card, so that only the entries that are kept cross to the host. Each
/// warp has a stretch of consecutive rows, and goes through it three times: to find the maximum, to count
/// what it keeps, and to write that behind the entries of the warps before it.
namespace voxgray::compaction {

/// About as many as a large card runs at once.
inline constexpr std::uint32_t kWarps = 4096;
inline constexpr std::uint32_t kThreads = 128;  // of a block

struct Totals {
  Atomic64 scored, tail;
  std::uint32_t highest_bid;  // the bits of a float, which sort as it does
  std::uint32_t entries;
};

__device__ inline std::uint32_t warp_number() {
  return (blockIdx.x * blockDim.x + threadIdx.x) / kWarpSize;
}

/// All lanes call visit(row, whether there is such a row) together, for 32 rows at a time.
template <class Visit>
__device__ void for_own_rows(const ColumnView& view, Visit visit) {
  const std::uint32_t turns = (view.rows - 1) / (kWarps * kWarpSize) + 1;
  for (std::uint32_t turn = 0; turn < turns; ++turn) {
    const std::uint32_t row = (warp_number() * turns + turn) * kWarpSize + lane();
    visit(row, row < view.rows);
  }
}

__device__ inline void add_over_warp(Atomic64 own, Atomic64* total) {
  for (int distance = 1; distance < kWarpSize; distance *= 2)
    own += __shfl_xor_sync(kAllLanes, own, distance);
  if (lane() == 0 && own > 0) atomicAdd(total, own);
}

__device__ inline double cut_of(const ColumnView& view, const Totals& totals) {
  return view.threshold * float_from_bits(totals.highest_bid);
}

static __global__ void survey_kernel(const __grid_constant__ ColumnView view, Totals* totals) {
  Atomic64 scored = 0;
  std::uint32_t bid = 0;
  for_own_rows(view, [&](std::uint32_t row, bool exists) {
    if (!exists || view.energy(row) == 0) return;
    scored += view.energy(row);
    bid = max(bid, float_bits(view.bid(row)));
  });
  add_over_warp(scored, &totals->scored);
  bid = warp_max(bid);
  if (lane() == 0) atomicMax(&totals->highest_bid, bid);
}

static __global__ void count_kernel(const __grid_constant__ ColumnView view, Totals* totals,
                                    std::uint32_t* counts) {
  const double cut = cut_of(view, *totals);
  Atomic64 tail = 0;
  std::uint32_t kept = 0;
  for_own_rows(view, [&](std::uint32_t row, bool exists) {
    if (!exists || view.energy(row) == 0) return;
    if (view.level(row) < cut) tail += view.energy(row);
    if (view.keeps(row, cut)) ++kept;
  });
  add_over_warp(tail, &totals->tail);
  kept = warp_sum(kept);
  if (lane() != 0) return;
  counts[warp_number()] = kept;
  atomicAdd(&totals->entries, kept);
}

static __global__ void write_kernel(const __grid_constant__ ColumnView view, const Totals* totals,
                                    const std::uint32_t* counts, ColumnEntry* entries) {
  if (counts[warp_number()] == 0) return;
  std::uint32_t place = 0;
  for (std::uint32_t warp = lane(); warp < warp_number(); warp += kWarpSize) place += counts[warp];
  place = warp_sum(place);

  const double cut = cut_of(view, *totals);
  for_own_rows(view, [&](std::uint32_t row, bool exists) {
    const bool kept = exists && view.keeps(row, cut);
    const unsigned keepers = __ballot_sync(kAllLanes, kept);
    if (kept) entries[place + rank_in(keepers)] = view.entry(row, cut);
    place += __popc(keepers);
  });
}

/// Keeps its memory from one column to the next.
class Compactor {
 public:
  /// The entries, and the energies `scored` and `tail`.
  Column compact(const ColumnView& view) {
    constexpr std::uint32_t kBlocks = kWarps * kWarpSize / kThreads;
    totals_.clear();
    survey_kernel<<<kBlocks, kThreads>>>(view, totals_.data());
    check_cuda(cudaGetLastError(), "start finding a beamlet's maximum");
    count_kernel<<<kBlocks, kThreads>>>(view, totals_.data(), counts_.data());
    check_cuda(cudaGetLastError(), "start counting a beamlet's entries");
    Totals totals{};
    totals_.copy_to(&totals);

    Column column{.entries = std::vector<ColumnEntry>(totals.entries),
                  .scored = totals.scored,
                  .tail = totals.tail,
                  .totals = {}};
    if (totals.entries == 0) return column;
    if (entries_.size() < totals.entries)
      entries_ = DeviceArray<ColumnEntry>(std::size_t{2} * totals.entries);
    write_kernel<<<kBlocks, kThreads>>>(view, totals_.data(), counts_.data(), entries_.data());
    check_cuda(cudaGetLastError(), "start gathering a beamlet's entries");
    entries_.copy_to(column.entries.data(), 0, totals.entries);
    return column;
  }

 private:
  DeviceArray<Totals> totals_{1};
  DeviceArray<std::uint32_t> counts_{kWarps};
  DeviceArray<ColumnEntry> entries_;
};

}  // namespace voxgray::compaction
