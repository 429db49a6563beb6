#include "analysis/gamma_blocks.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "analysis/statistics.hpp"
#include "core/parallel.hpp"

namespace voxgray {
namespace {

using Triple = std::array<double, 3>;
using CellAxes = std::array<CellAxis, 3>;

/// Cells or blocks of this width are so few within the search's reach that joining them would save no time.
constexpr double kWideEnough = 0.6;
/// An axis is short if its blocks are less than this many times as wide as those of the shortest.
constexpr double kShortAxis = 1.5;
/// Keeps a slope within a float. Any plane will do, since its slack is measured afterwards.
constexpr double kSteepestSlope = 1e36;

/// The median distance between centres; infinite if there is a single one.
double typical_width(const CellAxis& axis) {
  std::vector<double> widths;
  for (std::size_t i = 1; i < axis.centres.size(); ++i)
    widths.push_back(axis.centres[i] - axis.centres[i - 1]);
  return widths.empty() ? HUGE_VAL : median(widths);
}

/// The first and the last centre of a block along one axis.
std::pair<std::size_t, std::size_t> centres_of_block(const CellAxis& axis, unsigned shift,
                                                     std::size_t block) {
  return {block << shift, std::min((block + 1) << shift, axis.cells()) - 1 + axis.span};
}

BlockLevel::Axis divide_axis(const CellAxis& cells, unsigned shift) {
  BlockLevel::Axis axis{shift, {}, {}};
  for (std::size_t block = 0; block << shift < cells.cells(); ++block) {
    const auto [first, last] = centres_of_block(cells, shift, block);
    axis.low.push_back(cells.centres[first]);
    axis.high.push_back(cells.centres[last]);
  }
  return axis;
}

/// The centres that belong to one block.
struct BlockCentres {
  const CellAxes* axes;
  BlockIndex first, last;
  Triple middle;

  /// Calls visit(position from the block's middle, dose) for each.
  template <class Visit>
  void for_each(std::span<const float> dose, Visit visit) const {
    const auto& [xs, ys, zs] = *axes;
    for (std::size_t z = first[2]; z <= last[2]; ++z) {
      for (std::size_t y = first[1]; y <= last[1]; ++y) {
        const float* row = &dose[y * ys.stride + z * zs.stride];
        for (std::size_t x = first[0]; x <= last[0]; ++x)
          visit(Triple{xs.centres[x] - middle[0], ys.centres[y] - middle[1], zs.centres[z] - middle[2]},
                row[x]);
      }
    }
  }
};

/// The slopes of the plane of least squares. The centres form a grid, so each axis is a regression of its
/// own.
std::array<float, 3> fitted_slope(const BlockCentres& centres, std::span<const float> dose) {
  double sum = 0, count = 1;
  Triple moment{};
  centres.for_each(dose, [&](const Triple& x, double value) {
    sum += value;
    moment = {moment[0] + x[0] * value, moment[1] + x[1] * value, moment[2] + x[2] * value};
  });
  for (std::size_t i = 0; i < 3; ++i) count *= static_cast<double>(centres.last[i] - centres.first[i] + 1);

  std::array<float, 3> slope{};
  for (std::size_t i = 0; i < 3; ++i) {
    const auto along = static_cast<double>(centres.last[i] - centres.first[i] + 1);
    double mean = 0, mean_square = 0;
    for (std::size_t centre = centres.first[i]; centre <= centres.last[i]; ++centre) {
      const double x = (*centres.axes)[i].centres[centre] - centres.middle[i];
      mean += x / along;
      mean_square += x * x / along;
    }
    const double covariance = (moment[i] - mean * sum) / count, variance = mean_square - mean * mean;
    if (variance > 0)
      slope[i] = static_cast<float>(std::clamp(covariance / variance, -kSteepestSlope, kSteepestSlope));
  }
  return slope;
}

/// In each cell, the dose less a plane is trilinear, and so has its extremes at the corners. Bounds that hold
/// at the centres therefore hold between them.
DoseBlock summarise(const BlockCentres& centres, std::span<const float> dose) {
  DoseBlock block{HUGE_VALF, -HUGE_VALF, 0, fitted_slope(centres, dose), 0};
  double least = HUGE_VAL, most = -HUGE_VAL;  // of the dose less the slope's part
  centres.for_each(dose, [&](const Triple& x, float value) {
    const double levelled = value - (block.slope[0] * x[0] + block.slope[1] * x[1] + block.slope[2] * x[2]);
    least = std::min(least, levelled);
    most = std::max(most, levelled);
    block.lowest = std::min(block.lowest, value);
    block.highest = std::max(block.highest, value);
  });
  block.value = static_cast<float>((least + most) / 2);
  // Rounding must not make the slack too small.
  const double slack =
      std::max(most - block.value, block.value - least) + 1e-9 * (block.highest - block.lowest);
  block.slack = std::nextafter(static_cast<float>(slack), HUGE_VALF);
  return block;
}

void summarise_blocks(const CellAxes& axes, std::span<const float> dose, BlockLevel& level) {
  const std::size_t columns = level.axes[0].low.size(), rows = level.axes[1].low.size();
  level.blocks.resize(columns * rows * level.axes[2].low.size());
  for_each_in_parallel(level.blocks.size() / columns, [&](std::size_t row) {
    for (BlockIndex index{0, row % rows, row / rows}; index[0] < columns; ++index[0]) {
      BlockCentres centres{&axes, {}, {}, {}};
      for (std::size_t i = 0; i < 3; ++i) {
        const BlockLevel::Axis& axis = level.axes[i];
        std::tie(centres.first[i], centres.last[i]) = centres_of_block(axes[i], axis.shift, index[i]);
        centres.middle[i] = (axis.low[index[i]] + axis.high[index[i]]) / 2;
      }
      level.blocks[row * columns + index[0]] = summarise(centres, dose);
    }
  });
}

}  // namespace

std::vector<BlockLevel> block_levels(const CellAxes& axes, std::span<const float> dose) {
  std::array<unsigned, 3> shifts{};
  Triple sides{};  // infinite along an axis that has nothing left to join
  for (std::size_t i = 0; i < 3; ++i) sides[i] = typical_width(axes[i]);
  std::vector<BlockLevel> levels;
  const auto add_level = [&] {
    BlockLevel& level = levels.emplace_back();
    for (std::size_t i = 0; i < 3; ++i) {
      level.axes[i] = divide_axis(axes[i], shifts[i]);
      if (level.axes[i].low.size() == 1) sides[i] = HUGE_VAL;
    }
    level.side = std::ranges::min(sides);
  };

  add_level();
  while (levels.back().side < kWideEnough) {
    // Single centres are so quick to test that the smallest blocks of them are four wide.
    const bool of_centres = axes[0].span + axes[1].span + axes[2].span == 0;
    for (int doubling = 0; doubling < (levels.size() == 1 && of_centres ? 2 : 1); ++doubling) {
      const double shortest = std::ranges::min(sides);
      for (std::size_t i = 0; i < 3; ++i) {
        if (sides[i] >= kShortAxis * shortest) continue;
        ++shifts[i];
        sides[i] *= 2;
      }
    }
    add_level();
    summarise_blocks(axes, dose, levels.back());
  }
  return levels;
}

}  // namespace voxgray
