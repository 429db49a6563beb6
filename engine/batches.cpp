#include "engine/batches.hpp"

#include <algorithm>

#include "core/stopwatch.hpp"

namespace voxgray {

std::optional<double> run_in_batches(Backend& backend, std::uint64_t histories,
                                     const ProgressCallback& progress) {
  constexpr double kBatchSeconds = 0.1;
  constexpr double kMostGrowth = 32;
  const Stopwatch total;
  std::uint64_t batch = backend.first_batch();
  for (std::uint64_t done = 0; done < histories;) {
    batch = std::min({batch, histories - done, kMaxLaunchHistories});
    const Stopwatch watch;
    backend.run({done, batch});
    done += batch;
    const double growth = std::min(kBatchSeconds / watch.seconds(), kMostGrowth);
    batch = std::max(static_cast<std::uint64_t>(static_cast<double>(batch) * growth), backend.first_batch());
    if (progress && !progress({done, histories, total.seconds()})) return std::nullopt;
  }
  return total.seconds();
}

}  // namespace voxgray
