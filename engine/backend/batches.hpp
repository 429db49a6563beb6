#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "engine/backend/backend.hpp"

namespace voxgray {

/// Part `index` of a range that is cut in proportion to `weights`.
HistoryRange share_of(HistoryRange range, std::span<const std::uint64_t> weights, std::size_t index);

/// The size of a back end's next batch, if its last one had so many histories and took so long.
std::uint64_t next_batch(const Backend& backend, std::uint64_t histories, double seconds);

/// The back ends of one process, working side by side. Each takes its histories in batches, whose size
/// follows its speed.
class Workers {
 public:
  explicit Workers(std::vector<std::unique_ptr<Backend>> backends);

  /// As Backend::load.
  void load(const Model& model);

  /// The most histories that the next call to run may have.
  [[nodiscard]] std::uint64_t capacity() const;
  void run(HistoryRange range);

  /// These two are as a Backend's.
  void hand_over(DoseTally& total);
  void expect_empty_total(std::future<std::vector<VoxelSums>>&& memory) {
    backends_.front()->expect_empty_total(std::move(memory));
  }

  /// As a Backend's, if one of them has all the histories.
  std::optional<std::vector<TallyEntry>> high_doses(const HighDose& wanted) {
    if (backends_.size() > 1) return std::nullopt;
    return backends_.front()->high_doses(wanted);
  }
  std::optional<std::vector<VoxelSums>> channels() {
    if (backends_.size() > 1) return std::nullopt;
    return backends_.front()->channels();
  }

  /// By the back end that holds most.
  [[nodiscard]] std::size_t bytes_held() const;

 private:
  std::vector<std::unique_ptr<Backend>> backends_;
  std::vector<std::uint64_t> batches_;  // the size of each one's next batch
};

}  // namespace voxgray
