#include "engine/stopping.hpp"

#include <algorithm>
#include <vector>

#include "core/parallel.hpp"
#include "engine/channel_table.hpp"

namespace voxgray {
namespace {

struct Mean {
  double sum = 0;
  double weight = 0;

  void add(double value, double share) { *this = {sum + value * share, weight + share}; }
  [[nodiscard]] double value() const { return weight > 0 ? sum / weight : 1; }
};

/// Each slice has its own sums, so that the result does not depend on the threads.
double mean_above(double threshold, const Phantom& phantom, const DoseTally& tally) {
  const Grid& grid = phantom.grid;
  const BorderedGrid bordered = BorderedGrid::around(grid);
  const auto slices = static_cast<std::size_t>(grid.size.z);
  const auto for_each_dose = [&](auto visit) {
    for_each_in_parallel(slices, [&](std::size_t z) {
      std::size_t index = grid.index({0, 0, static_cast<int>(z)});
      for (int y = 0; y < grid.size.y; ++y) {
        const VoxelSums* row = &tally.voxels[bordered.first + bordered.stride_y * y + bordered.stride_z * z];
        for (int x = 0; x < grid.size.x; ++x) {
          const double density = phantom.density(index++);
          if (density >= UncertaintyTarget::kMinDensity) visit(z, row[x].sum.value() / density, row[x]);
        }
      }
    });
  };
  std::vector<double> maxima(slices);
  for_each_dose([&](std::size_t z, double dose, const VoxelSums& /*sums*/) {
    if (dose > maxima[z]) maxima[z] = dose;
  });
  const double level = threshold * std::ranges::max(maxima);
  std::vector<Mean> means(slices);
  for_each_dose([&](std::size_t z, double dose, const VoxelSums& sums) {
    if (dose > level) means[z].add(relative_uncertainty(sums, tally.histories), 1);
  });
  Mean mean;
  for (const Mean& slice : means) mean.add(slice.value(), slice.weight);
  return mean.value();
}

double mean_within(const Structure& structure, const Grid& grid, const DoseTally& tally) {
  const BorderedGrid bordered = BorderedGrid::around(grid);
  Mean mean;
  for (std::size_t i = 0; i < structure.voxels.size(); ++i) {
    const std::uint32_t voxel = bordered.voxel_at(vector_cast<float>(grid.cell(structure.voxels[i])));
    mean.add(relative_uncertainty(tally.voxels[voxel], tally.histories), structure.fractions[i]);
  }
  return mean.value();
}

std::uint64_t times(std::uint64_t histories, double factor) {
  constexpr auto kMost = static_cast<double>(Problem::kMaxHistories);
  return static_cast<std::uint64_t>(std::min(static_cast<double>(histories) * factor, kMost));
}

}  // namespace

double measure_uncertainty(const UncertaintyTarget& target, const Problem& problem,
                           const ChannelTable& channels, const DoseTally& tally) {
  using enum UncertaintyTarget::Region;
  if (target.region == kAboveThreshold) return mean_above(target.threshold, problem.phantom, tally);
  if (target.region == kStructureMean) return channels.structure_uncertainties(tally).at(target.structure);
  return mean_within(problem.structures.at(target.structure), problem.phantom.grid, tally);
}

std::uint64_t histories_needed(std::uint64_t histories, double excess) {
  return times(histories, excess * excess);
}

// A test costs a copy of the tally, so there are few. A far estimate is noisy, and is followed only half way;
// a near one is passed by a little, so that the next test is likely the last.
std::uint64_t next_test(std::uint64_t histories, double excess) {
  const double factor = excess * excess;
  return times(histories, factor > 4 ? std::min(factor / 2, 64.0) : 1.03 * factor);
}

}  // namespace voxgray
