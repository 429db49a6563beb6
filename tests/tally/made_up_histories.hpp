#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "core/random.hpp"
#include "tally/fixed_point.hpp"

namespace voxgray {

/// Histories with no physics, the same on both processors. Each hops about within a window of voxels, with
/// deposits of all sizes either side of the limit at which squares are shifted.
struct MadeUpHistories {
  std::uint32_t voxels;         // in the grid
  std::uint32_t window;         // of voxels that one history visits
  std::uint32_t most_deposits;  // in a history; some have none

  struct Hop {
    std::uint32_t voxel, units;
  };

  [[nodiscard]] HOST_DEVICE std::uint32_t length(std::uint64_t history) const {
    return HistoryStream{history}.next(1).a % (most_deposits + 1);
  }

  [[nodiscard]] HOST_DEVICE Hop hop(std::uint64_t history, std::uint32_t index) const {
    const RandomBlock words = HistoryStream{history, index}.next(2);
    const auto start = static_cast<std::uint32_t>(history * 7919 % voxels);
    return {(start + words.a % window) % voxels, (words.b / most_deposits) >> (words.c % 24)};
  }
};

/// The plain way: a map for each history.
class MapTally {
 public:
  explicit MapTally(const MadeUpHistories& histories) : histories_(histories), sums_(histories.voxels) {}

  void add(std::uint64_t history) {
    std::map<std::uint32_t, std::uint32_t> totals;
    const std::uint32_t length = histories_.length(history);
    for (std::uint32_t i = 0; i < length; ++i) {
      const auto [voxel, units] = histories_.hop(history, i);
      totals[voxel] += units;
    }
    for (const auto& [voxel, total] : totals) {
      sums_[voxel].sum += {total, 0};
      sums_[voxel].squares += WideSum::square_of(total);
    }
  }
  [[nodiscard]] const std::vector<VoxelSums>& sums() const { return sums_; }

 private:
  MadeUpHistories histories_;
  std::vector<VoxelSums> sums_;
};

}  // namespace voxgray
