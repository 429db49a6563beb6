#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tally/fixed_point.hpp"

namespace voxgray {

/// A CPU thread's sparse record of one history. Several may add to the same sums at once.
class HistoryBuffer {
 public:
  explicit HistoryBuffer(std::span<VoxelSums> sums) : sums_(sums) {}

  void add(std::uint32_t voxel, std::uint32_t units) {
    __builtin_prefetch(&sums_[voxel], 1);
    entries_.push_back({voxel, units});
  }

  /// Ends the history: merges its deposits by voxel and adds the totals and their squares. Returns false if
  /// a total overflowed.
  [[nodiscard]] bool flush();

 private:
  struct Entry {
    std::uint32_t voxel, units;
  };

  std::span<VoxelSums> sums_;
  std::vector<Entry> entries_;
  std::vector<Entry*> table_;  // open addressing: the first entry of each voxel
};

}  // namespace voxgray
