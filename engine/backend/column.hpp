#pragma once

#include <cstdint>
#include <vector>

#include "core/random.hpp"
#include "engine/sources/feeder.hpp"
#include "geometry/phantom.hpp"
#include "geometry/voxel_walk.hpp"
#include "tally/dose_tally.hpp"

/// Turns the tally of one beamlet into a column of a sparse matrix, on whichever processor holds the tally.
///
/// A voxel with the dose d and the variance s² is kept as it is if d reaches t, a set part of the column's
/// maximum. The rest is the *tail*: mostly scatter, which is faint, but adds up over the beamlets. It is
/// either dropped, or sampled by Russian roulette: a voxel is kept with the chance p = d/t, and then gets
///
///     the dose t,     the variance s²/p + t (t − d).
///
/// On average that is the dose d, and the variance s² + d (t − d), whose second term is the variance of the
/// roulette. So sums of entries stay unbiased, and so do their variances.
namespace voxgray {

struct ColumnEntry {
  std::uint32_t row;  // the voxel's index in the phantom's grid
  float dose;
  double variance;  // the square of a dose per history can be too small for a float
};

struct Column {
  std::vector<ColumnEntry> entries;  // by ascending row
  /// In the tally's units: what all the voxels scored, what those of the tail did, and what the medium took.
  std::uint64_t scored = 0, tail = 0, absorbed = 0;
  DoseTally totals;  // without voxels
};

/// Doses are compared as *levels*: a voxel's sum in the tally, over its density.
struct ColumnView {
  /// With no more, the sums of a column fit 64 bits.
  static constexpr std::uint64_t kMaxHistories = 1'000'000'000;

  const VoxelSums* tally;
  const std::uint16_t* fills;  // of the phantom's voxels
  const double* densities;     // of the fills
  BorderedGrid grid;
  std::uint32_t rows;  // of the matrix
  double histories;    // at least two
  double dose_per_level;
  double threshold;  // t over the maximum
  bool samples_tail;
  RandomKey key;
  std::uint64_t first_history;

  [[nodiscard]] HOST_DEVICE const VoxelSums& sums(std::uint32_t row) const {
    const std::uint32_t width = grid.stride_y - 2, height = grid.stride_z / grid.stride_y - 2;
    const std::uint32_t line = row / width;
    return tally[grid.first + row % width + grid.stride_y * (line % height) +
                 grid.stride_z * (line / height)];
  }
  [[nodiscard]] HOST_DEVICE std::uint64_t energy(std::uint32_t row) const { return sums(row).sum.low; }
  [[nodiscard]] HOST_DEVICE double level(std::uint32_t row) const {
    return static_cast<double>(energy(row)) / densities[fills[row]];
  }

  /// The level with which a voxel bids for the maximum. One that is lighter than air counts as air, or a
  /// single electron in a near vacuum would set the threshold.
  [[nodiscard]] HOST_DEVICE float bid(std::uint32_t row) const {
    constexpr double kAir = 1e-3;  // g/cm³, roughly
    const double density = densities[fills[row]];
    return static_cast<float>(static_cast<double>(energy(row)) / (density > kAir ? density : kAir));
  }

  /// `cut` is the level of t.
  [[nodiscard]] HOST_DEVICE bool keeps(std::uint32_t row, double cut) const {
    if (energy(row) == 0) return false;
    const double own = level(row);
    if (own >= cut) return true;
    if (!samples_tail) return false;
    // The last quarter of the first history's stream, which neither transport nor a source reaches.
    static_assert(Phantom::kMaxVoxels < 1U << 30);
    HistoryStream stream{first_history, 3U << 30 | row};
    return (stream.next(key).a + 0.5) * 0x1p-32 * cut < own;
  }

  /// Of a voxel that is kept.
  [[nodiscard]] HOST_DEVICE ColumnEntry entry(std::uint32_t row, double cut) const {
    const double sum = sums(row).sum.value();
    const double density = densities[fills[row]];
    // The variance of a sum over N histories is estimated by (N Σx² − (Σx)²) / (N − 1).
    const double spread = (histories * sums(row).squares.value() - sum * sum) / (histories - 1);
    double variance = spread > 0 ? spread / (density * density) : 0;
    double own = level(row);
    if (own < cut) {
      variance = variance * cut / own + cut * (cut - own);
      own = cut;
    }
    return {row, static_cast<float>(own * dose_per_level), variance * dose_per_level * dose_per_level};
  }
};

/// A ColumnView before a back end has put in its pointers.
struct ColumnRule {
  ColumnView constants;
  const std::vector<std::uint16_t>& fills;
  const std::vector<double>& densities;

  [[nodiscard]] ColumnView view(const VoxelSums* tally, Intake& intake) const {
    ColumnView view = constants;
    view.tally = tally;
    view.fills = intake.place(fills);
    view.densities = intake.place(densities);
    return view;
  }
};

}  // namespace voxgray
