#include <vector>

#include "engine/cuda/device_array.cuh"
#include "tally/warp_buffer.cuh"
#include "tests/gpu_test.hpp"
#include "tests/tally/made_up_histories.hpp"

namespace voxgray {
namespace {

/// Threads from `busy_threads` on have no histories; the others have from one to `most_histories`.
struct Workload {
  int blocks, threads_per_block;
  std::uint32_t busy_threads, most_histories;

  [[nodiscard]] HOST_DEVICE std::uint32_t histories_of(std::uint32_t thread) const {
    return thread < busy_threads ? 1 + HistoryStream{thread}.next(3).a % most_histories : 0;
  }
  [[nodiscard]] HOST_DEVICE std::uint64_t number(std::uint32_t thread, std::uint32_t history) const {
    return std::uint64_t{thread} * most_histories + history;
  }
};

constexpr std::uint32_t kHeadEntries = 5;

struct WarpMemory {
  WarpBuffer::Shared buffer;
  Deposit heads[kWarpHistories * kHeadEntries];
};

/// As in transport, lanes end their histories at different times and wait to be flushed together.
__global__ void score(MadeUpHistories histories, Workload workload,
                      const __grid_constant__ LaunchTally tally) {
  extern __shared__ WarpMemory shared[];
  WarpMemory& memory = shared[warp_in_block()];
  WarpBuffer buffer(memory.buffer, memory.heads, tally);
  const std::uint32_t seat = 5 * lane() % kWarpHistories;  // not the lane's own number
  std::uint32_t count = 0;
  const std::uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
  std::uint32_t history = 0;
  std::uint32_t index = 0;
  for (int turn = 1; __any_sync(kAllLanes, history < workload.histories_of(thread)); ++turn) {
    const bool busy = history < workload.histories_of(thread);
    const bool ended = busy && index == histories.length(workload.number(thread, history));
    if (busy && !ended) {
      const MadeUpHistories::Hop hop = histories.hop(workload.number(thread, history), index++);
      buffer.add(seat, count, {hop.voxel, hop.units});
    }
    if (turn % 5 != 0) continue;
    buffer.flush(ended, seat, count);
    if (ended) {
      ++history;
      index = 0;
    }
  }
}

__global__ void overflow(const __grid_constant__ LaunchTally tally) {
  __shared__ WarpMemory memory;
  WarpBuffer buffer(memory.buffer, memory.heads, tally);
  std::uint32_t count = 0;
  buffer.add(lane(), count, {0, 3'000'000'000});
  buffer.add(lane(), count, {0, 3'000'000'000});
  buffer.flush(true, lane(), count);
}

__global__ void fold(LaunchTally tally, VoxelSums* sums) {
  tally.fold(blockIdx.x, sums[blockIdx.x]);
}

class DeviceTally {
 public:
  DeviceTally(std::size_t voxels, std::size_t threads, std::uint32_t spill)
      : pairs_(2 * voxels),
        apart_(voxels),
        spill_(threads / kWarpSize * kWarpHistories * spill),
        spill_capacity_(spill) {}

  SquareSums squares;

  [[nodiscard]] LaunchTally view() const {
    return {pairs_.data(), apart_.data(),  spill_.data(), spill_capacity_,
            kHeadEntries,  status_.data(), squares};
  }

  void run(const MadeUpHistories& histories, const Workload& workload) const {
    const int bytes = static_cast<int>(sizeof(WarpMemory)) * workload.threads_per_block / kWarpSize;
    check_cuda(cudaFuncSetAttribute(score, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes), "reserve");
    score<<<workload.blocks, workload.threads_per_block, bytes>>>(histories, workload, view());
  }

  [[nodiscard]] TallyStatus status() const {
    check_cuda(cudaGetLastError(), "launch");
    TallyStatus status{};
    status_.copy_to(&status);
    return status;
  }

  [[nodiscard]] std::vector<VoxelSums> sums() const {
    const DeviceArray<VoxelSums> device(apart_.size());
    fold<<<static_cast<unsigned>(device.size()), 1>>>(view(), device.data());
    check_cuda(cudaGetLastError(), "fold");
    std::vector<VoxelSums> host(device.size());
    device.copy_to(host.data());
    return host;
  }

 private:
  DeviceArray<Atomic64> pairs_, apart_;
  DeviceArray<Deposit> spill_;
  std::uint32_t spill_capacity_;
  DeviceArray<TallyStatus> status_{1};
};

void expect_equal_to_map(const MadeUpHistories& histories, const Workload& workload) {
  MapTally expected(histories);
  for (std::uint32_t thread = 0; thread < workload.busy_threads; ++thread) {
    const std::uint32_t count = workload.histories_of(thread);
    for (std::uint32_t i = 0; i < count; ++i) expected.add(workload.number(thread, i));
  }
  const std::uint64_t most_histories = std::uint64_t{workload.busy_threads} * workload.most_histories;
  for (const SquareSums squares : {SquareSums{}, SquareSums::for_small_totals(most_histories)}) {
    DeviceTally tally(histories.voxels, std::size_t{1} * workload.blocks * workload.threads_per_block,
                      histories.most_deposits);
    tally.squares = squares;
    tally.run(histories, workload);
    EXPECT_EQ(tally.status().faults, 0U);
    EXPECT_LE(tally.status().spill_needed, histories.most_deposits);
    EXPECT_TRUE(tally.sums() == expected.sums());
  }
}

using GpuWarpBuffer = GpuTest;

TEST_F(GpuWarpBuffer, RevisitedVoxels) {
  expect_equal_to_map({1000, 4, 40}, {8, 128, 8 * 128, 20});
}

TEST_F(GpuWarpBuffer, HistoriesFarLongerThanTheBuffer) {
  expect_equal_to_map({20'000, 3000, 6000}, {2, 64, 128, 4});
}

TEST_F(GpuWarpBuffer, AllLanesInOneVoxel) {
  expect_equal_to_map({1, 1, 30}, {16, 256, 16 * 256, 10});
}

TEST_F(GpuWarpBuffer, LastWarpPartlyFilled) {
  expect_equal_to_map({500, 20, 50}, {3, 96, 2 * 96 + 37, 10});
}

TEST_F(GpuWarpBuffer, ManyThreadsWithUpToAHundredHistories) {
  expect_equal_to_map({20'000, 6, 16}, {384, 512, 384 * 512, 100});
}

TEST_F(GpuWarpBuffer, SaysHowMuchSpillItLacked) {
  const DeviceTally tally(100, kWarpSize, 10);
  tally.run({100, 10, 200}, {1, kWarpSize, kWarpSize, 5});
  EXPECT_GT(tally.status().spill_needed, 100U);
  EXPECT_LE(tally.status().spill_needed, 200U);
}

TEST_F(GpuWarpBuffer, ReportsATotalThatOverflows) {
  const DeviceTally tally(1, kWarpSize, 1);
  overflow<<<1, kWarpSize>>>(tally.view());
  EXPECT_EQ(tally.status().faults, kTallyOverflow);
}

}  // namespace
}  // namespace voxgray
