#pragma once

#include <cstddef>
#include <cstdint>
#include <future>
#include <optional>
#include <vector>

#include "engine/backend/column.hpp"
#include "engine/model/model.hpp"
#include "engine/problem/history_range.hpp"
#include "tally/dose_tally.hpp"

namespace voxgray {

/// The voxels of at least some density whose dose is above a part of their maximum, plus a level.
struct HighDose {
  double least_density = 0;
  double threshold = 0;
  double level = 0;  // a voxel's sum over its density
};

/// A processor that runs histories: one GPU, or the threads of the CPU. The tally does not depend on how the
/// histories are split into ranges, on the order of those, or on what was loaded before.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// Turns to another model, and forgets all that was scored. Memory and tables that still serve are kept.
  /// After it has thrown, the back end must not be used again.
  virtual void load(const Model& model) = 0;

  /// Returns when the range, of at most kMaxLaunchHistories, is in the tally. Throws RunFault.
  virtual void run(HistoryRange range) = 0;

  /// As `run`, with the feeder's particles in place of those of the model's sources, whose energies they must
  /// not exceed.
  virtual void run_fed(HistoryRange range, const Feeder& feeder) = 0;

  /// In place of a hand-over: gives what was scored as a sparse column, and forgets it. The rule's tables
  /// must not change while the model is loaded.
  virtual Column take_column(const ColumnRule& rule) = 0;

  /// Adds what was scored since the last call to `total`, which may be empty. Its entries are those of the
  /// model's TallyLayout.
  virtual void hand_over(DoseTally& total) = 0;

  /// A look at what was scored since the last hand-over, for a back end that can give it for less than one.
  /// It may give other voxels too, and in any order.
  virtual std::optional<std::vector<TallyEntry>> high_doses(const HighDose& /*wanted*/) {
    return std::nullopt;
  }
  /// The same for all the stripes of the channels.
  virtual std::optional<std::vector<VoxelSums>> channels() { return std::nullopt; }

  /// Tells the back end that the next hand-over will be to an empty tally, and offers it memory for that:
  /// as many entries as the layout has, with any contents.
  virtual void expect_empty_total(std::future<std::vector<VoxelSums>>&& /*memory*/) {}

  /// A number of histories that keeps all threads busy.
  [[nodiscard]] virtual std::uint64_t first_batch() const = 0;

  [[nodiscard]] virtual std::size_t bytes_held() const = 0;
};

/// Throws RunFault if any Fault bit is set.
void check_faults(std::uint32_t faults, HistoryRange range);

}  // namespace voxgray
