#include "engine/influence/influence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <future>
#include <map>
#include <numbers>
#include <utility>

#include "core/assert.hpp"
#include "core/parallel.hpp"
#include "core/stopwatch.hpp"
#include "engine/influence/column_workers.hpp"
#include "engine/memory.hpp"

namespace voxgray {
namespace {

/// The beamlets from which the size of the matrix is estimated. They are spread over all the fields, and by
/// the golden ratio, so that they do not fall into step with a field's rows.
std::vector<std::size_t> pilot_beamlets(std::size_t count) {
  constexpr int kPilots = 16;
  std::vector<std::size_t> pilots;
  for (int i = 1; i <= kPilots; ++i)
    pilots.push_back(
        static_cast<std::size_t>(std::fmod(i * std::numbers::phi, 1) * static_cast<double>(count)));
  std::ranges::sort(pilots);
  pilots.erase(std::ranges::unique(pilots).begin(), pilots.end());
  return pilots;
}

/// The workers calculate a *wave* of columns while this thread adds the last wave to the matrix.
class MatrixAssembly {
 public:
  MatrixAssembly(const InfluenceProblem& influence, ColumnWorkers& workers, const InfluenceControl& control)
      : influence_(influence), workers_(workers), control_(control) {}

  std::optional<InfluenceMatrix> run() {
    constexpr std::size_t kColumnsPerWorker = 32;  // in a wave, at whose end the workers wait for each other
    const std::size_t count = influence_.beamlets.size();
    const std::vector<std::size_t> pilots = pilot_beamlets(count);
    if (!run_wave(pilots)) return std::nullopt;
    estimate_size();

    std::vector<std::size_t> wave;
    for (std::size_t beamlet = 0; beamlet < count; ++beamlet) {
      if (!std::ranges::binary_search(pilots, beamlet)) wave.push_back(beamlet);
      if (wave.size() < kColumnsPerWorker * workers_.count() && beamlet + 1 < count) continue;
      if (!run_wave(std::exchange(wave, {}))) return std::nullopt;
    }
    add_ready_columns();
    VOXGRAY_ASSERT(matrix_.columns.size() == count);
    matrix_.seconds = clock_.seconds();
    return std::move(matrix_);
  }

 private:
  /// Returns false if the work is abandoned.
  bool run_wave(const std::vector<std::size_t>& beamlets) {
    constexpr std::chrono::milliseconds kProgressInterval(100);
    std::future<std::vector<Column>> wave = std::async(std::launch::async, [&, threads = thread_limit()] {
      const ThreadLimit limit(threads);
      return workers_.run(beamlets);
    });
    bool goes_on = true;
    try {
      add_ready_columns();
      for (bool ended = false; goes_on && !ended;) {
        ended = wave.wait_for(kProgressInterval) == std::future_status::ready;
        goes_on = !control_.progress || control_.progress(progress());
      }
    } catch (...) {
      workers_.stop();  // or the future would wait for the whole wave
      throw;
    }
    if (!goes_on) workers_.stop();
    std::vector<Column> columns = wave.get();
    for (std::size_t i = 0; i < beamlets.size(); ++i) ready_.emplace(beamlets[i], std::move(columns[i]));
    return goes_on;
  }

  [[nodiscard]] Progress progress() const {
    return {workers_.histories_done(), influence_.histories * influence_.beamlets.size(), clock_.seconds()};
  }

  void estimate_size() {
    std::size_t entries = 0;
    for (const auto& [beamlet, column] : ready_) entries += column.entries.size();
    entries = entries * influence_.beamlets.size() / ready_.size();
    require_room(entries);
    control_.estimated(entries);
    reserve(entries);
  }

  void require_room(std::size_t entries) const {
    require_memory(entries * InfluenceMatrix::kBytesPerEntry,
                   fmt::format("the matrix, with about {:.2g} entries,", static_cast<double>(entries)), 1,
                   "raise the `threshold`, or use fewer beamlets or voxels");
  }

  /// Reserving takes addresses, and only the entries that come take memory. So there is room to spare, which
  /// saves copying the matrix if the estimate is low.
  void reserve(std::size_t entries) {
    const std::size_t room = entries + entries / 2;
    matrix_.rows.reserve(room);
    matrix_.dose.reserve(room);
    matrix_.variance.reserve(room);
  }

  /// Those that come next in the order of the beamlets.
  void add_ready_columns() {
    std::size_t more = 0;
    std::size_t end = matrix_.columns.size();
    for (; ready_.contains(end); ++end) more += ready_.at(end).entries.size();
    if (more > 0) require_room(more);
    if (const std::size_t entries = matrix_.rows.size() + more; entries > matrix_.rows.capacity()) {
      require_room(entries);
      reserve(entries);
    }
    for (std::size_t beamlet = matrix_.columns.size(); beamlet < end; ++beamlet) {
      const Column column = std::move(ready_.extract(beamlet).mapped());
      for (const ColumnEntry& entry : column.entries) {
        matrix_.rows.push_back(static_cast<std::int32_t>(entry.row));
        matrix_.dose.push_back(entry.dose);
        matrix_.variance.push_back(entry.variance);
      }
      matrix_.starts.push_back(std::ssize(matrix_.rows));
      matrix_.columns.push_back(workers_.figures(beamlet, column));
    }
  }

  const InfluenceProblem& influence_;
  ColumnWorkers& workers_;
  const InfluenceControl& control_;
  const Stopwatch clock_;
  std::map<std::size_t, Column> ready_;  // by beamlet; calculated, and not yet in the matrix
  InfluenceMatrix matrix_;
};

}  // namespace

double InfluenceMatrix::tail_share() const {
  double energy = 0, tail = 0;
  for (const ColumnFigures& column : columns) {
    energy += column.energy;
    tail += column.tail;
  }
  return energy > 0 ? tail / energy : 0;
}

std::optional<InfluenceMatrix> calculate_influence(const InfluenceProblem& influence,
                                                   const TransportSettings& settings,
                                                   const DeviceInfo& device,
                                                   const InfluenceControl& control) {
  VOXGRAY_ASSERT(!influence.beamlets.empty() && influence.beamlets.size() <= InfluenceProblem::kMaxBeamlets);
  VOXGRAY_ASSERT(influence.histories >= 2 && influence.histories <= InfluenceProblem::kMaxHistories);
  ColumnWorkers workers(influence, settings, device);
  return MatrixAssembly(influence, workers, control).run();
}

}  // namespace voxgray
