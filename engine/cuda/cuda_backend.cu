#include <algorithm>
#include <future>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/parallel.hpp"
#include "engine/cuda/column_compactor.cuh"
#include "engine/cuda/device_array.cuh"
#include "engine/cuda/device_tables.cuh"
#include "engine/cuda/feed_buffer.cuh"
#include "engine/cuda/high_doses.cuh"
#include "engine/cuda/launch_shape.cuh"
#include "engine/cuda/tally_ferry.cuh"
#include "engine/cuda/transport_kernel.cuh"
#include "tally/warp_buffer.cuh"

namespace voxgray {
namespace {

/// Moves the 64-bit sums of a launch into the 128-bit sums of the run.
__global__ void fold_kernel(LaunchTally tally, VoxelSums* sums, std::uint32_t voxel_count) {
  const std::uint32_t voxel = blockIdx.x * blockDim.x + threadIdx.x;
  if (voxel < voxel_count) tally.fold(voxel, sums[voxel]);
}

/// Each thread of the host has a current card of its own.
void select_gpu(int number) {
  check_cuda(cudaSetDevice(number), "start");
}

std::size_t free_memory() {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check_cuda(cudaMemGetInfo(&free_bytes, &total_bytes), "report its memory");
  return free_bytes;
}

std::string mebibytes(std::size_t bytes) {
  return std::to_string(bytes >> 20).append(" MiB");
}

void require_gpu_memory(std::size_t bytes, int gpu) {
  constexpr std::size_t kNotWorthAsking = 1 << 20;  // another beam's tables; the question takes longer
  if (bytes < kNotWorthAsking) return;
  const std::size_t available = free_memory();
  if (bytes <= available) return;
  throw InputError("the run needs about " + mebibytes(bytes) + " on GPU " + std::to_string(gpu) + ", and " +
                   mebibytes(available) + " are free; use fewer voxels, another card or `backend` cpu");
}

class CudaBackend final : public Backend, private Intake {
 public:
  CudaBackend(const Model& model, LaunchShape shape, TransportKernel kernel)
      : model_(model), kernel_(kernel), asked_(shape) {
    load(model);
  }

  /// The members are then freed on their own card. Another thread would start card zero for that.
  ~CudaBackend() override { static_cast<void>(cudaSetDevice(asked_.gpu)); }

  void load(const Model& model) override {
    select_gpu(asked_.gpu);
    const std::size_t entries = model.layout().size();
    const std::uint32_t stack_entries = asked_.stack_entries + model.sources().extra_stack();
    const FittedShape fitted = fit_to_card(asked_, kernel_, model.view().estimator);
    const bool new_tally = sums_.size() != entries;
    // An earlier model's long histories may have cost threads, which this one gets back.
    const bool new_threads = new_tally || shape_.blocks != fitted.blocks || stack_entries_ < stack_entries;
    shape_ = fitted;
    if (model.sources().has_sealed())
      sealed_shape_ = fit_to_card(asked_, sealed_kernel_, Estimator::kTrackLength);

    std::size_t bytes = tables_.keep_only_those_of(model);
    model_ = model;
    if (new_tally) {
      allocate_tally(0);
      bytes += entries * (3 * sizeof(Atomic64) + sizeof(VoxelSums));
    }
    if (new_threads) {
      spill_ = {};
      stacks_ = {};
      bytes += kLeastThreadBytes;
    }
    if (model.sources().has_feeders() && feed_.bytes() == 0)
      bytes += FeedBuffer::kMostDrawn * sizeof(Particle);
    require_gpu_memory(bytes, asked_.gpu);

    view_ = model_.view([&](const auto& table) { return place(table); });
    if (new_tally) allocate_tally(entries);
    pairs_.clear();
    apart_.clear();
    sums_.clear();
    tally_ = {};
    if (new_threads) {
      spill_entries_ = asked_.spill_entries;
      stack_entries_ = stack_entries;
      allocate_thread_memory();
    }
    wait_for_gpu("set up the run");
  }

  void run(HistoryRange range) override {
    VOXGRAY_ASSERT(range.count <= kMaxLaunchHistories);
    select_gpu(asked_.gpu);
    running_ = range;
    model_.sources().deliver(range, view_.key, *this);
    tally_.histories += range.count;
  }

  void run_fed(HistoryRange range, const Feeder& feeder) override {
    VOXGRAY_ASSERT(range.count <= kMaxLaunchHistories);
    select_gpu(asked_.gpu);
    running_ = range;
    feeder.feed(range, Share::whole(view_.key), *this);
    tally_.histories += range.count;
  }

  Column take_column(const ColumnRule& rule) override {
    select_gpu(asked_.gpu);
    if (!compactor_) compactor_.emplace();
    Column column = compactor_->compact(rule.view(sums_.data(), *this));
    column.absorbed = column.scored;
    if (view_.channels.keeps_absorbed) {
      std::vector<VoxelSums> channel(ChannelView::kStripes);
      sums_.copy_to(channel.data(), view_.grid.voxel_count, channel.size());
      column.absorbed = total(channel).sum.low;
    }
    column.totals = std::exchange(tally_, {});
    clear_sums();
    return column;
  }

  void expect_empty_total(std::future<std::vector<VoxelSums>>&& memory) override {
    blank_ = std::move(memory);
  }

  std::optional<std::vector<TallyEntry>> high_doses(const HighDose& wanted) override {
    select_gpu(asked_.gpu);
    // With more than a 16th of the voxels, a hand-over is as quick.
    const std::size_t most = std::min(sums_.size() / 16, free_memory() / 2 / sizeof(TallyEntry));
    return high_doses::find({sums_.data(), view_.voxels, view_.types, view_.grid.voxel_count}, wanted, most);
  }

  std::optional<std::vector<VoxelSums>> channels() override {
    select_gpu(asked_.gpu);
    std::vector<VoxelSums> stripes(sums_.size() - view_.grid.voxel_count);
    sums_.copy_to(stripes.data(), view_.grid.voxel_count, stripes.size());
    return stripes;
  }

  void hand_over(DoseTally& total) override {
    select_gpu(asked_.gpu);
    const bool is_first = total.voxels.empty();
    if (is_first && blank_.valid()) total.voxels = blank_.get();  // it may hold an earlier run's sums
    total.voxels.resize(sums_.size());
    ferry_.bring(sums_, [&](std::size_t start, std::span<const VoxelSums> piece) {
      const std::span<VoxelSums> place = std::span(total.voxels).subspan(start);
      if (!is_first) return add_sums(place, piece);
      for_each_stretch_in_parallel(piece.size(), [&](std::size_t first, std::size_t end) {
        std::copy(piece.data() + first, piece.data() + end, place.data() + first);
      });
    });
    clear_sums();
    total.add_totals(tally_);
    tally_ = {};
  }

  [[nodiscard]] std::uint64_t first_batch() const override { return 4 * thread_count(); }

  [[nodiscard]] std::size_t bytes_held() const override {
    return tables_.bytes() + pairs_.bytes() + apart_.bytes() + sums_.bytes() + spill_.bytes() +
           stacks_.bytes() + feed_.bytes();
  }

 private:
  /// What is asked for the threads' stacks and spill areas. With no more than this, fewer threads run.
  static constexpr std::size_t kLeastThreadBytes = std::size_t{128} << 20;

  const void* place_bytes(std::span<const std::byte> table) override { return tables_.place(table); }

  void take_sampled(HistoryRange range) override { transport(range, {}); }

  void take_sealed(HistoryRange range) override { transport(range, {}, /*of_sealed=*/true); }

  void take_drawn(HistoryRange range, const Share& share, const Sampler& sampler) override {
    Share on_card = share;
    on_card.bins = view_.sources.bins;
    for (std::uint64_t done = 0; done < range.count; done += FeedBuffer::kMostDrawn) {
      const HistoryRange piece{range.first + done, std::min(range.count - done, FeedBuffer::kMostDrawn)};
      transport(piece,
                std::visit([&](const auto& view) { return feed_.draw(view, on_card, piece); }, sampler));
    }
  }

  void take_listed(const ParticleGroups& groups, std::uint64_t first_stream, std::uint32_t uses) override {
    transport({first_stream, groups.count()}, feed_.upload(groups, first_stream, uses));
  }

  [[nodiscard]] std::size_t thread_count() const { return shape_.warps() * kWarpSize; }
  [[nodiscard]] std::size_t seat_count() const { return shape_.warps() * kWarpHistories; }
  [[nodiscard]] LaunchTally launch_tally(WarpShape warp = {}) const {
    return {pairs_.data(),     apart_.data(),          spill_.data(), spill_entries_,
            warp.head_entries, &status_.data()->tally, squares_};
  }

  /// A launch that ran out of room is void, and is repeated with some to spare.
  void transport(HistoryRange range, const FeedView& feed, bool of_sealed = false) {
    view_.feed = feed;
    squares_ = of_sealed || view_.estimator == Estimator::kSplitting
                   ? SquareSums::for_small_totals(range.count)
                   : SquareSums{};
    LaunchStatus status = launch(range, of_sealed);
    for (;;) {
      const bool is_void = status.tally.spill_needed > spill_entries_ || status.stack_overflowed;
      // Growing while there is still room spares later launches a second try.
      spill_entries_ = std::max(spill_entries_, status.tally.spill_needed * 7 / 4);
      if (status.stack_overflowed) stack_entries_ += stack_entries_ / 2 + 1;
      if (is_void || status.tally.spill_needed > 0) allocate_thread_memory();
      if (!is_void) break;
      pairs_.clear();
      apart_.clear();
      status = launch(range, of_sealed);
    }
    check_faults(status.tally.faults, running_);

    constexpr std::uint32_t kFoldThreads = 256;
    const std::uint32_t voxels = model_.layout().size();
    fold_kernel<<<(voxels + kFoldThreads - 1) / kFoldThreads, kFoldThreads>>>(launch_tally(), sums_.data(),
                                                                              voxels);
    check_cuda(cudaGetLastError(), "start adding up the tally");
    wait_for_gpu("add up the tally");
    tally_.emitted += {status.emitted, 0};
    tally_.escaped += {status.escaped, 0};
  }

  void clear_sums() {
    sums_.clear();
    wait_for_gpu("clear the tally");
  }

  void allocate_tally(std::size_t entries) {
    pairs_ = DeviceArray<Atomic64>(2 * entries);
    apart_ = DeviceArray<Atomic64>(entries);
    sums_ = DeviceArray<VoxelSums>(entries);
  }

  /// Very long histories get fewer threads if half the free memory, or a 32-bit index, does not hold all of
  /// them.
  void allocate_thread_memory() {
    spill_ = {};
    stacks_ = {};
    const std::size_t free_bytes = free_memory();
    const std::size_t bytes_per_seat =
        spill_entries_ * sizeof(Deposit) + stack_entries_ * sizeof(StackedParticle);
    const auto too_many = [&] {
      return seat_count() * bytes_per_seat > free_bytes / 2 ||
             seat_count() * std::max(spill_entries_, stack_entries_) > INT32_MAX;
    };
    while (shape_.blocks > 1 && too_many()) shape_.blocks /= 2;
    spill_ = DeviceArray<Deposit>(seat_count() * spill_entries_);
    stacks_ = DeviceArray<StackedParticle>(seat_count() * stack_entries_);
  }

  /// The sealed sources' kernel has the plain one's stacks and spill areas, and so no more blocks.
  LaunchStatus launch(HistoryRange range, bool of_sealed) {
    const TransportKernel& kernel = of_sealed ? sealed_kernel_ : kernel_;
    const FittedShape& shape = of_sealed ? sealed_shape_ : shape_;
    status_.clear();
    // A warp takes about a 64th of its share at a time, so that the warps finish together. Beyond 1024
    // histories, their shared counter costs nothing anyway.
    const std::uint64_t chunk =
        std::clamp<std::uint64_t>(range.count / (2 * thread_count()), kWarpSize, 1024);
    const std::size_t shared_per_warp = shape.warp.bytes(kernel);
    const Launch arguments{.view = view_,
                           .tally = launch_tally(shape.warp),
                           .stacks = stacks_.data(),
                           .stack_entries = static_cast<std::uint32_t>(stacks_.size()),
                           .seats = static_cast<std::uint32_t>(seat_count()),
                           .parked = shape.warp.parked,
                           .shared_per_warp = static_cast<std::uint32_t>(shared_per_warp / sizeof(uint4)),
                           .status = status_.data(),
                           .first_history = range.first,
                           .history_count = static_cast<std::uint32_t>(range.count),
                           .chunk = static_cast<std::uint32_t>(chunk)};
    kernel.function<<<std::min(shape.blocks, shape_.blocks), shape.threads_per_block,
                      shared_per_warp * shape.warps_per_block()>>>(arguments);
    check_cuda(cudaGetLastError(), "start the transport kernel");
    LaunchStatus status{};
    status_.copy_to(&status);
    return status;
  }

  Model model_;  // keeps the originals of the tables alive
  TransportKernel kernel_;
  TransportKernel sealed_kernel_ = transport_kernel_with<WarpBuffer, NoProbe, SealedEvents>();
  LaunchShape asked_;
  FittedShape shape_, sealed_shape_;
  std::uint32_t spill_entries_ = 0, stack_entries_ = 0;  // for each seat, as launches turned out to need
  SquareSums squares_;                                   // of the present launch
  DeviceTables tables_;
  TransportView view_{};
  FeedBuffer feed_;
  HistoryRange running_;
  DeviceArray<Atomic64> pairs_, apart_;
  DeviceArray<VoxelSums> sums_;
  DeviceArray<Deposit> spill_;
  DeviceArray<StackedParticle> stacks_;
  DeviceArray<LaunchStatus> status_{1};
  DoseTally tally_;  // without its voxels
  TallyFerry ferry_;
  std::optional<compaction::Compactor> compactor_;
  std::future<std::vector<VoxelSums>> blank_;
};

}  // namespace

int gpu_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

void leave_gpu(int number) {
  if (cudaSetDevice(number) == cudaSuccess) static_cast<void>(cudaDeviceReset());
}

GpuSearch find_gpu(int number) {
  cudaDeviceProp properties{};
  cudaError_t status = cudaGetDeviceProperties(&properties, number);
  if (status == cudaErrorInsufficientDriver) {
    return {false,
            "no NVIDIA driver for CUDA " + std::to_string(CUDART_VERSION / 1000) + " or newer was found"};
  }
  if (status == cudaErrorInvalidDevice) return {false, "there is no such card; see voxgray devices"};
  if (status != cudaSuccess) return {false, cudaGetErrorString(status)};
  const std::string name = properties.name;
  const std::string details = "compute capability " + std::to_string(properties.major) + "." +
                              std::to_string(properties.minor) + ", " + mebibytes(properties.totalGlobalMem);
  // This fails if the card is taken or full, or if the program holds no code for it.
  cudaFuncAttributes attributes{};
  status = cudaSetDevice(number);
  if (status == cudaSuccess) status = cudaFuncGetAttributes(&attributes, fold_kernel);
  if (status == cudaSuccess) return {true, name, details};
  static_cast<void>(cudaGetLastError());  // or the next launch on another card would report it
  const bool no_code = status == cudaErrorNoKernelImageForDevice;
  return {false, name + ": " + (no_code ? "this build has no code for the card" : cudaGetErrorString(status)),
          details};
}

std::unique_ptr<Backend> make_cuda_backend(const Model& model, LaunchShape shape, TransportKernel kernel) {
  select_gpu(shape.gpu);
  return std::make_unique<CudaBackend>(model, shape, kernel);
}

std::unique_ptr<Backend> make_cuda_backend(const Model& model, LaunchShape shape) {
  return make_cuda_backend(model, shape, transport_kernel_with<WarpBuffer>());
}

}  // namespace voxgray
