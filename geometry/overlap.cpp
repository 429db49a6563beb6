#include "geometry/overlap.hpp"

#include <algorithm>
#include <cmath>

#include "core/large_arrays.hpp"

namespace voxgray {

Overlap::Overlap(const Grid& from, const Grid& to) : to_(to) {
  std::size_t stride = 1;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<std::vector<Part>>& parts = parts_.at(static_cast<std::size_t>(axis));
    parts.resize(static_cast<std::size_t>(to.size[axis]));
    // All lengths here are in voxels of the second grid, from its corner.
    const double width = from.spacing[axis] / to.spacing[axis];
    const double start = (from.min_corner()[axis] - to.min_corner()[axis]) / to.spacing[axis];
    for (std::size_t i = 0; i < static_cast<std::size_t>(from.size[axis]); ++i) {
      const double low = start + static_cast<double>(i) * width;
      const double high = low + width;
      if (high < 0) continue;
      for (auto cell = static_cast<std::size_t>(std::max(low, 0.0));
           cell < parts.size() && static_cast<double>(cell) <= high; ++cell) {
        const auto edge = static_cast<double>(cell);
        const double share = high > low ? (std::min(high, edge + 1) - std::max(low, edge)) / (high - low) : 1;
        if (share > 1e-9) parts[cell].push_back({i * stride, share});
      }
    }
    stride *= static_cast<std::size_t>(from.size[axis]);
  }
}

std::vector<float> Overlap::moved(std::span<const float> amounts) const {
  std::vector<float> result = large_vector<float>(to_.voxel_count());
  for_each_in_parallel(static_cast<std::size_t>(to_.size.z), [&](std::size_t z) {
    for (Index3 cell{0, 0, static_cast<int>(z)}; cell.y < to_.size.y; ++cell.y) {
      for (cell.x = 0; cell.x < to_.size.x; ++cell.x)
        result[to_.index(cell)] = static_cast<float>(amount_in(amounts, cell));
    }
  });
  return result;
}

}  // namespace voxgray
