#include "engine/cpu/cpu_backend.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "core/assert.hpp"
#include "core/parallel.hpp"
#include "engine/cpu/cpu_column.hpp"
#include "engine/transport/advance.hpp"
#include "tally/history_buffer.hpp"

namespace voxgray {
namespace {

/// What a thread has to report besides its deposits.
struct Ledger {
  WideSum emitted, escaped;
  std::uint32_t faults = 0;
};

/// One thread's histories. It is the sink that transport writes to.
class Worker {
 public:
  Worker(const TransportView& view, std::span<VoxelSums> sums) : view_(view), buffer_(sums) {}

  void run(std::uint64_t number) {
    ledger_.escaped += {units(run_history(view_, number, *this)), 0};
    if (!buffer_.flush()) fail(kTallyOverflow);
  }
  void run_from(const Particle& particle, std::uint64_t number) {
    drawn_ = particle;
    view_.feed = {&drawn_, nullptr, number, 1};
    run(number);
  }
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }

  void deposit(std::uint32_t voxel, float energy, float rounding) {
    buffer_.add(voxel, units(energy, rounding));
  }
  void emit(float energy) { ledger_.emitted += {units(energy), 0}; }
  void push(const Particle& particle) { stack_.push_back(particle); }
  bool pop(Particle& particle) {
    if (stack_.empty()) return false;
    particle = stack_.back();
    stack_.pop_back();
    return true;
  }
  void fail(Fault fault) { ledger_.faults |= fault; }

 private:
  std::uint32_t units(float energy, float rounding = 0.5f) {
    if (view_.scale.holds(energy)) return view_.scale.units(energy, rounding);
    fail(kBadDeposit);
    return 0;
  }

  TransportView view_;
  Particle drawn_;
  HistoryBuffer buffer_;
  std::vector<Particle> stack_;
  Ledger ledger_;
};

class CpuBackend final : public Backend, private Intake {
 public:
  CpuBackend(const Model& model, int threads) : model_(model), threads_(threads) { load(model); }

  void load(const Model& model) override {
    model_ = model;
    view_ = model.view();
    tally_ = {};
    tally_.voxels.resize(model.layout().size());
  }

  void run(HistoryRange range) override {
    VOXGRAY_ASSERT(range.count <= kMaxLaunchHistories);
    tally_.voxels.resize(model_.layout().size());  // hand_over takes them away
    running_ = range;
    model_.sources().deliver(range, view_.key, *this);
    tally_.histories += range.count;
  }

  void run_fed(HistoryRange range, const Feeder& feeder) override {
    tally_.voxels.resize(model_.layout().size());
    running_ = range;
    feeder.feed(range, Share::whole(view_.key), *this);
    tally_.histories += range.count;
  }

  Column take_column(const ColumnRule& rule) override {
    Column column = compact_on_cpu(rule.view(tally_.voxels.data(), *this));
    column.absorbed = view_.channels.to_water ? model_.layout().absorbed(tally_).low : column.scored;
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

  void take_sampled(HistoryRange range) override {
    transport(range, {}, [](Worker& worker, std::uint64_t number) { worker.run(number); });
  }

  void take_drawn(HistoryRange range, const Share& share, const Sampler& sampler) override {
    transport(range, {}, [&](Worker& worker, std::uint64_t number) {
      if (!share.has(number)) return;
      const auto draw = [&](const auto& view) { return view.sample(number, share.key); };
      worker.run_from(std::visit(draw, sampler), number);
    });
  }

  void take_listed(const ParticleGroups& groups, std::uint64_t first_stream, std::uint32_t uses) override {
    transport({first_stream, groups.count()},
              {groups.particles.data(), groups.starts.data(), first_stream, uses},
              [](Worker& worker, std::uint64_t number) { worker.run(number); });
  }

  /// Calls run_one(worker, number) for each history. The threads are its own, as their number is an option.
  template <class RunOne>
  void transport(HistoryRange range, const FeedView& feed, RunOne run_one) {
    view_.feed = feed;
    std::atomic<std::uint64_t> taken = 0;
    const auto work = [&] {
      Worker worker(view_, tally_.voxels);
      for (std::uint64_t start = 0; (start = taken.fetch_add(kChunk)) < range.count;) {
        const std::uint64_t end = std::min(start + kChunk, range.count);
        for (std::uint64_t i = start; i < end && worker.ledger().faults == 0; ++i)
          run_one(worker, range.first + i);
      }
      return worker.ledger();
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
  HistoryRange running_;
  DoseTally tally_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const Model& model, int threads) {
  return std::make_unique<CpuBackend>(model, threads);
}

}  // namespace voxgray
