// Times the transport kernel with each tally, and counts what its warps do, without variance reduction.
//
//   kernel_benchmark INPUT.json...

#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>

#include "core/stopwatch.hpp"
#include "engine/cuda/device_array.cuh"
#include "engine/cuda/launch_shape.cuh"
#include "engine/cuda/transport_kernel.cuh"
#include "input/input.hpp"
#include "setup/setup.hpp"
#include "tally/warp_buffer.cuh"
#include "tests/benchmarks/other_tallies.cuh"

namespace voxgray {
namespace {

struct Counters {
  std::array<Atomic64, kWorkKinds> turns, lanes;
  Atomic64 deposits;
};

__device__ Counters counters;

struct CountingProbe {
  __device__ void count(Work chosen, bool runs) {
    const auto work = static_cast<int>(chosen);
    if (lane() == 0) ++own.turns[work];
    if (runs) ++own.lanes[work];
  }
  __device__ void finish() {
    for (int work = 0; work < kWorkKinds; ++work) {
      atomicAdd(&counters.turns[work], own.turns[work]);
      atomicAdd(&counters.lanes[work], own.lanes[work]);
    }
  }

  Counters own{};
};

struct CountingTally : DoseOnly {
  using DoseOnly::DoseOnly;
  __device__ void add(std::uint32_t /*seat*/, std::uint32_t& /*count*/, Deposit /*deposit*/) {
    atomicAdd(&counters.deposits, 1);
  }
};

/// The median of three, after a first run in which the spill area grows to its size.
void time_kernel(const char* name, const Model& model, TransportKernel kernel, std::uint64_t histories,
                 std::uint64_t launches = 1, LaunchShape shape = {}) {
  const std::unique_ptr<Backend> backend = make_cuda_backend(model, shape, kernel);
  std::array<double, 4> seconds{};
  for (double& time : seconds) {
    const Stopwatch watch;
    const std::uint64_t count = histories / launches;
    for (std::uint64_t i = 0; i < launches; ++i) backend->run({i * count, count});
    time = watch.seconds();
  }
  std::sort(seconds.begin() + 1, seconds.end());
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, kernel.function), "describe a kernel");
  const int blocks = resident_blocks(shape, fit_to_card(shape, kernel, model.view().estimator), kernel);
  std::printf("  %-24s %9.3g histories/s  %3d registers  %3zu bytes spilled  %2d warps a multiprocessor\n",
              name, static_cast<double>(histories) / seconds[2], attributes.numRegs,
              attributes.localSizeBytes, blocks * kernel.max_threads / kWarpSize);
}

/// With the shared memory of other cards. The rest of this card's is reserved too, so that the nearest cache
/// is as small as theirs: 28 or 32 KiB. Compute capability 7.5 reserves none for a block, where newer cards
/// take 1 KiB.
void time_smaller_cards(const Model& model, std::uint64_t histories) {
  const TransportKernel kernel = transport_kernel_with<WarpBuffer>();
  const auto reserve = [&](int per_cent) {
    check_cuda(
        cudaFuncSetAttribute(kernel.function, cudaFuncAttributePreferredSharedMemoryCarveout, per_cent),
        "reserve shared memory");
  };
  reserve(cudaSharedmemCarveoutMaxShared);
  time_kernel("as 8.6, 8.9 and 12.0", model, kernel, histories, 1, {.shared_bytes = 100 << 10});
  time_kernel("as 7.5", model, kernel, histories, 1, {.shared_bytes = (64 + 5) << 10});
  reserve(cudaSharedmemCarveoutDefault);
}

void count_events(const Model& model, std::uint64_t histories) {
  Counters totals{};
  check_cuda(cudaMemcpyToSymbol(counters, &totals, sizeof totals), "clear the counters");
  make_cuda_backend(model, {.stack_entries = 256}, transport_kernel_with<CountingTally, CountingProbe>())
      ->run({0, histories});
  check_cuda(cudaMemcpyFromSymbol(&totals, counters, sizeof totals), "read the counters");
  const auto each = [&](Atomic64 count) {
    return static_cast<double>(count) / static_cast<double>(histories);
  };
  constexpr std::array kNames{"flush and refill", "photon flights", "charged segments", "rare events"};
  for (int work = 0; work < kWorkKinds; ++work) {
    std::printf("  %-24s %9.3f a history    %5.1f lanes active\n", kNames.at(work),
                each(totals.lanes.at(work)),
                each(totals.lanes.at(work)) / std::max(each(totals.turns.at(work)), 1e-30));
  }
  std::printf("  %-24s %9.3f a history\n", "deposits", each(totals.deposits));
}

double histories_per_second(Backend& backend, std::uint64_t histories) {
  backend.run({0, backend.first_batch()});  // in which the spill area grows
  const Stopwatch watch;
  backend.run({0, histories});
  return static_cast<double>(histories) / watch.seconds();
}

void benchmark(const char* path) {
  const Setup input = set_up(read_case(path));
  const Model model(input.problem, resolve_settings(input, VarianceReduction::kOff));
  constexpr std::uint64_t kTrial = 10'000'000;
  const double rate = histories_per_second(*make_cuda_backend(model), kTrial);
  const std::uint64_t histories = std::min(static_cast<std::uint64_t>(0.15 * rate), kMaxLaunchHistories);
  std::printf("%s\n", path);
  time_kernel("warp buffer", model, transport_kernel_with<WarpBuffer>(), histories);
  time_smaller_cards(model, histories);
  time_kernel("dose only", model, transport_kernel_with<DoseOnly>(), histories);
  time_kernel("dose only, 30 batches", model, transport_kernel_with<DoseOnly>(), histories, 30);
  time_kernel("list for each lane", model, transport_kernel_with<ThreadTally<false>>(), histories / 4);
  time_kernel("hash for each lane", model, transport_kernel_with<ThreadTally<true>>(), histories / 4);
  count_events(model, histories / 4);
}

}  // namespace
}  // namespace voxgray

int main(int argc, char** argv) {
  try {
    for (int i = 1; i < argc; ++i) voxgray::benchmark(argv[i]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kernel_benchmark: %s\n", error.what());
    return 1;
  }
}
