#include "engine/cpu/cpu_backend.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "core/assert.hpp"
#include "core/large_arrays.hpp"
#include "core/parallel.hpp"
#include "engine/cpu/cpu_column.hpp"
#include "engine/cpu/history_pool.hpp"

namespace voxgray {
namespace {

class CpuBackend final : public Backend, private Intake {
 public:
  CpuBackend(const Model& model, int threads, InstructionSet instructions)
      : model_(model), threads_(threads), instructions_(instructions) {
    load(model);
  }

  void load(const Model& model) override {
    model_ = model;
    view_ = model.view();
    tally_ = {};
    provide_voxels();
  }

  void run(HistoryRange range) override {
    VOXGRAY_ASSERT(range.count <= kMaxLaunchHistories);
    provide_voxels();
    running_ = range;
    model_.sources().deliver(range, view_.key, *this);
    tally_.histories += range.count;
  }

  void run_fed(HistoryRange range, const Feeder& feeder) override {
    provide_voxels();
    running_ = range;
    feeder.feed(range, Share::whole(view_.key), *this);
    tally_.histories += range.count;
  }

  Column take_column(const ColumnRule& rule) override {
    Column column = compact_on_cpu(rule.view(tally_.voxels.data(), *this));
    column.absorbed = view_.channels.keeps_absorbed ? model_.layout().absorbed(tally_).low : column.scored;
    column.totals.add_totals(tally_);
    tally_ = {.voxels = std::move(tally_.voxels), .emitted = {}, .escaped = {}};
    for_each_stretch_in_parallel(tally_.voxels.size(), [&](std::size_t first, std::size_t end) {
      std::fill(tally_.voxels.data() + first, tally_.voxels.data() + end, VoxelSums{});
    });
    return column;
  }

  void hand_over(DoseTally& total) override {
    if (total.voxels.empty()) {
      total.voxels = std::move(tally_.voxels);
      total.voxels.resize(model_.layout().size());
    } else {
      add_sums(total.voxels, tally_.voxels);
    }
    total.add_totals(tally_);
    tally_ = {};
  }

  [[nodiscard]] std::uint64_t first_batch() const override { return 4 * kChunk * threads_; }
  [[nodiscard]] std::size_t bytes_held() const override { return model_.layout().size() * sizeof(VoxelSums); }

 private:
  /// The histories that a thread takes at a time: enough to make their shared counter cheap, and few enough
  /// for the threads to finish together.
  static constexpr std::uint64_t kChunk = 32;

  /// hand_over takes them away. Deposits are scattered so widely that they gain from huge pages.
  void provide_voxels() {
    if (tally_.voxels.empty()) tally_.voxels = large_vector<VoxelSums>(model_.layout().size());
  }

  void take_sampled(HistoryRange range) override {
    transport(range, {}, [](CpuHistoryPool& pool, std::uint64_t number) { pool.start(number); });
  }

  void take_sealed(HistoryRange range) override {
    transport(range, {}, [](CpuHistoryPool& pool, std::uint64_t number) { pool.run_sealed(number); });
  }

  void take_drawn(HistoryRange range, const Share& share, const Sampler& sampler) override {
    transport(range, {}, [&](CpuHistoryPool& pool, std::uint64_t number) {
      if (!share.has(number)) return;
      const auto draw = [&](const auto& view) { return view.sample(number, share.key); };
      pool.start_from(std::visit(draw, sampler), number);
    });
  }

  void take_listed(const ParticleGroups& groups, std::uint64_t first_stream, std::uint32_t uses) override {
    transport({first_stream, groups.count()},
              {groups.particles.data(), groups.starts.data(), first_stream, uses},
              [](CpuHistoryPool& pool, std::uint64_t number) { pool.start(number); });
  }

  /// Calls start(pool, number) for each history. The threads are its own, as their number is an option.
  template <class Start>
  void transport(HistoryRange range, const FeedView& feed, Start start) {
    view_.feed = feed;
    // Its cache line moves from core to core, so it must share that with nothing that the threads read.
    struct alignas(128) Counter : std::atomic<std::uint64_t> {};
    Counter taken{0};
    const auto work = [&] {
      CpuHistoryPool pool(view_, tally_.voxels, instructions_);
      for (std::uint64_t first = 0; (first = taken.fetch_add(kChunk)) < range.count;) {
        const std::uint64_t end = std::min(first + kChunk, range.count);
        for (std::uint64_t i = first; i < end && pool.ledger().faults == 0; ++i) start(pool, range.first + i);
      }
      pool.finish();
      return pool.ledger();
    };
    std::vector<std::future<Ledger>> workers;
    workers.reserve(threads_);
    for (int thread = 0; thread < threads_; ++thread) workers.push_back(std::async(std::launch::async, work));
    for (std::future<Ledger>& worker : workers) {
      const Ledger ledger = worker.get();
      check_faults(ledger.faults, running_);
      tally_.emitted += ledger.emitted;
      tally_.escaped += ledger.escaped;
    }
  }

  Model model_;
  TransportView view_{};
  int threads_;
  InstructionSet instructions_;
  HistoryRange running_;
  DoseTally tally_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const Model& model, int threads, InstructionSet instructions) {
  return std::make_unique<CpuBackend>(model, threads, instructions);
}

}  // namespace voxgray
