#include "tally/dose_tally.hpp"

#include <algorithm>
#include <cmath>

namespace voxgray {

VoxelSums total(std::span<const VoxelSums> voxels) {
  VoxelSums sums;
  for (const VoxelSums& voxel : voxels) {
    sums.sum += voxel.sum;
    sums.squares += voxel.squares;
  }
  return sums;
}

double relative_uncertainty(const VoxelSums& sums, std::uint64_t histories) {
  const double sum = sums.sum.value();
  if (sum == 0 || histories < 2) return 1;
  const auto n = static_cast<double>(histories);
  return std::sqrt(std::clamp((n * sums.squares.value() / (sum * sum) - 1) / (n - 1), 0.0, 1.0));
}

}  // namespace voxgray
