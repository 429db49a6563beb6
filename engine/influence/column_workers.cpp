#include "engine/influence/column_workers.hpp"

#include <algorithm>
#include <future>

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "core/stopwatch.hpp"
#include "engine/backend/batches.hpp"
#include "engine/cpu/cpu_backend.hpp"
#include "engine/cuda/cuda_backend.hpp"
#include "engine/sources/traits.hpp"

namespace voxgray {
namespace {

/// A column has no sums over structures, and transport is faster without.
Problem without_structures(Problem problem) {
  problem.structures = Problem().structures;
  return problem;
}

}  // namespace

ColumnWorkers::ColumnWorkers(const InfluenceProblem& influence, const TransportSettings& settings,
                             const DeviceInfo& device)
    : influence_(influence),
      settings_(settings),
      model_(without_structures(influence.problem), settings),
      history_energy_(max_history_energy(influence.problem.sources)),
      mev_per_unit_(1 / static_cast<double>(model_.view().scale.units_per_mev)) {
  const Phantom& phantom = *influence.problem.phantom;
  for (const Field& field : influence.fields) fields_.push_back(FieldTables::of(field, phantom.grid));
  for (const Fill& fill : phantom.fills) densities_.push_back(fill.density);
  for (const int gpu : device.gpus) start_on_gpu(gpu);
  if (workers_.empty()) workers_.push_back({make_cpu_backend(model_, device.threads)});
  for (Worker& worker : workers_) worker.batch = worker.backend->first_batch();
}

/// A beamlet is short, and its last histories and its compaction leave most of a card idle. So several share
/// the card, if it has the memory for their tallies.
void ColumnWorkers::start_on_gpu(int gpu) {
  constexpr int kSharers = 4;  // measured: 2 to 4 are about as fast, and 1 takes 1.4 times as long
  const std::size_t earlier = workers_.size();
  try {
    for (int i = 0; i < kSharers; ++i)
      workers_.push_back({make_cuda_backend(model_, {.gpu = gpu, .sharers = kSharers})});
  } catch (const InputError&) {
    workers_.resize(earlier);
    workers_.push_back({make_cuda_backend(model_, {.gpu = gpu})});
  }
}

std::vector<Column> ColumnWorkers::run(std::span<const std::size_t> beamlets) {
  std::vector<Column> columns(beamlets.size());
  std::atomic<std::size_t> taken = 0;
  const auto work = [&, threads = thread_limit()](Worker& worker) {
    const ThreadLimit limit(threads);
    try {
      for (std::size_t i = 0; !stopped_ && (i = taken++) < beamlets.size();)
        columns[i] = calculate(worker, beamlets[i]);
    } catch (...) {
      stop();
      throw;
    }
  };
  std::vector<std::future<void>> running;
  for (Worker& worker : workers_) running.push_back(std::async(std::launch::async, work, std::ref(worker)));
  for (std::future<void>& each : running) each.get();
  return columns;
}

Column ColumnWorkers::calculate(Worker& worker, std::size_t beamlet) {
  const auto& [field, window] = influence_.beamlets[beamlet];
  const BeamletFeeder feeder(*fields_[field], window);
  const std::uint64_t histories = influence_.histories;
  for (std::uint64_t done = 0; done < histories;) {
    if (stopped_) return {};
    const HistoryRange range{beamlet * histories + done, std::min(worker.batch, histories - done)};
    const Stopwatch watch;
    worker.backend->run_fed(range, feeder);
    worker.batch = next_batch(*worker.backend, range.count, watch.seconds());
    done += range.count;
    done_ += range.count;
  }
  Column column = worker.backend->take_column(rule_for(beamlet));
  check_energy(column);
  return column;
}

double ColumnWorkers::histories_of(std::size_t beamlet) const {
  const auto& [field, window] = influence_.beamlets[beamlet];
  return fields_[field]->histories(window);
}

ColumnRule ColumnWorkers::rule_for(std::size_t beamlet) const {
  constexpr double kKilogramsPerMilligram = 1e-6;  // a mm³ at 1 g/cm³ weighs a milligram
  const Phantom& phantom = *influence_.problem.phantom;
  const auto histories = static_cast<double>(influence_.histories);
  const double joules_per_unit = kJoulePerMeV * mev_per_unit_ * histories_of(beamlet) / histories;
  ColumnView view{};
  view.grid = BorderedGrid::around(phantom.grid);
  view.rows = static_cast<std::uint32_t>(phantom.voxels.size());
  view.histories = histories;
  view.dose_per_level = joules_per_unit / (kKilogramsPerMilligram * phantom.grid.voxel_volume());
  view.threshold = influence_.threshold;
  view.samples_tail = influence_.tail == Tail::kSample;
  view.key = influence_.problem.seed;
  view.first_history = beamlet * influence_.histories;
  return {view, phantom.voxels, densities_};
}

void ColumnWorkers::check_energy(const Column& column) const {
  const DoseTally& totals = column.totals;
  const double per_history = mev_per_unit_ / static_cast<double>(totals.histories);
  const EnergyBalance energy{totals.emitted.value() * per_history,
                             static_cast<double>(column.absorbed) * per_history,
                             totals.escaped.value() * per_history};
  check_balance(energy, settings_, {totals.histories, history_energy_, mev_per_unit_});
}

ColumnFigures ColumnWorkers::figures(std::size_t beamlet, const Column& column) const {
  const double histories = histories_of(beamlet);
  const double to_mev = mev_per_unit_ * histories / static_cast<double>(influence_.histories);
  return {histories, to_mev * static_cast<double>(column.scored), to_mev * static_cast<double>(column.tail)};
}

}  // namespace voxgray
