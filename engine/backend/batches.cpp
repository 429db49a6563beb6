#include "engine/backend/batches.hpp"

#include <algorithm>
#include <future>
#include <numeric>

#include "core/assert.hpp"
#include "core/parallel.hpp"
#include "core/stopwatch.hpp"

namespace voxgray {
namespace {

/// Returns the size of the next batch.
std::uint64_t run_batch(Backend& backend, HistoryRange range) {
  const Stopwatch watch;
  backend.run(range);
  return next_batch(backend, range.count, watch.seconds());
}

}  // namespace

std::uint64_t next_batch(const Backend& backend, std::uint64_t histories, double seconds) {
  // Short enough for a progress bar, for Ctrl-C and for a display driver's watchdog, and long beside the
  // milliseconds in which the last histories of a batch leave most threads idle.
  constexpr double kBatchSeconds = 0.1;
  // A batch that took next to no time says little about the speed. The bound is a judgement.
  constexpr double kMostGrowth = 32;
  const double growth = std::min(kBatchSeconds / seconds, kMostGrowth);
  return std::clamp(static_cast<std::uint64_t>(static_cast<double>(histories) * growth),
                    backend.first_batch(), kMaxLaunchHistories);
}

HistoryRange share_of(HistoryRange range, std::span<const std::uint64_t> weights, std::size_t index) {
  const auto start = [&](std::size_t part) {
    const __uint128_t before = std::reduce(weights.begin(), weights.begin() + static_cast<long>(part));
    return static_cast<std::uint64_t>(range.count * before / std::reduce(weights.begin(), weights.end()));
  };
  return {range.first + start(index), start(index + 1) - start(index)};
}

Workers::Workers(std::vector<std::unique_ptr<Backend>> backends) : backends_(std::move(backends)) {
  for (const auto& backend : backends_) batches_.push_back(backend->first_batch());
}

void Workers::load(const Model& model) {
  for_each_in_parallel(backends_.size(), [&](std::size_t i) {
    backends_[i]->load(model);
    batches_[i] =
        backends_[i]->first_batch();  // this model's histories may be far slower than the last one's
  });
}

std::uint64_t Workers::capacity() const {
  return std::reduce(batches_.begin(), batches_.end());
}

void Workers::run(HistoryRange range) {
  VOXGRAY_ASSERT(range.count <= capacity());
  std::vector<std::future<std::uint64_t>> next;
  for (std::size_t i = 0; i < backends_.size(); ++i) {
    const HistoryRange share = share_of(range, batches_, i);
    next.push_back(std::async(i == 0 ? std::launch::deferred : std::launch::async, [this, i, share] {
      return share.count == 0 ? batches_[i] : run_batch(*backends_[i], share);
    }));
  }
  for (std::size_t i = 0; i < backends_.size(); ++i) batches_[i] = next[i].get();
}

void Workers::hand_over(DoseTally& total) {
  for (const auto& backend : backends_) backend->hand_over(total);
}

std::size_t Workers::bytes_held() const {
  std::size_t bytes = 0;
  for (const auto& backend : backends_) bytes = std::max(bytes, backend->bytes_held());
  return bytes;
}

}  // namespace voxgray
