#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tally/fixed_point.hpp"

namespace voxgray {

/// Everything that a run has scored, in units of an EnergyScale.
struct DoseTally {
  std::vector<VoxelSums> voxels;
  WideSum emitted, escaped;
  std::uint64_t histories = 0;

  /// Adds all but the voxels.
  void add_totals(const DoseTally& other);

  bool operator==(const DoseTally&) const = default;
};

/// Entry by entry, on all cores.
void add_sums(std::span<VoxelSums> sums, std::span<const VoxelSums> more);

VoxelSums total(std::span<const VoxelSums> voxels);

/// The standard error of the mean over the histories, divided by the mean; 1 where it cannot be estimated.
double relative_uncertainty(const VoxelSums& sums, std::uint64_t histories);

}  // namespace voxgray
