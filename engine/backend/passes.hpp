#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "engine/backend/batches.hpp"

namespace voxgray {

/// The workers of each *pass* over a run's histories. Most runs have one pass. A dose in parts has one for
/// the sources' electrons and one for their photons, each with tallies and random numbers of its own, so the
/// transport knows nothing of parts. The functions are those of Workers.
class Passes {
 public:
  explicit Passes(std::vector<Workers> passes) : passes_(std::move(passes)) {}

  [[nodiscard]] std::uint64_t capacity() const;
  /// One pass after the other, so that all hold the same histories in the end.
  void run(HistoryRange range);

  /// The total has the entries of each pass in turn (see TallyLayout), and one ledger of energy for all.
  void hand_over(DoseTally& total);

  /// Nothing if there are several passes.
  std::optional<std::vector<TallyEntry>> high_doses(const HighDose& wanted);
  std::optional<std::vector<VoxelSums>> channels();

  /// On the device that holds most.
  [[nodiscard]] std::size_t bytes_held() const;

  /// Gives the workers back, for another run.
  std::vector<Workers> release() && { return std::move(passes_); }

 private:
  std::vector<Workers> passes_;
};

}  // namespace voxgray
