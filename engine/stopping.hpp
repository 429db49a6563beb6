#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "engine/problem/problem.hpp"
#include "tally/dose_tally.hpp"

/// The rule by which a run stops on its uncertainty. It stops when, in the target's region,
///
///   u ≤ target   and   3d / (S + 3d) ≤ target.
///
/// u is the relative standard uncertainty from the spread of the histories, and S the energy that was scored.
/// The second condition guards against rare deposits of the size d that have not come yet, and that the
/// spread therefore cannot show: an event that has not come in N histories may still come three times in N
/// (at 95 %, as e⁻³ = 0.05). It matters only in thin voxels of gas. For a region of voxels, both are means
/// over them.
///
/// The dose of alphas is left out, also from the maximum. It has no noise, and would end a run long before
/// the electrons' and the photons' parts are of any use. So the whole dose is more precise than the target.
///
/// Stopping on an estimate favours the runs whose estimate is low by chance. That bias is neglected, and is
/// kept small by testing seldom, and never before kFirstTest histories.
namespace voxgray {

/// A relative standard uncertainty at which a run may stop.
struct UncertaintyTarget {
  enum class Region : std::uint8_t {
    kAboveThreshold,   ///< the mean over the voxels above a part of the maximum; see kMinDensity
    kStructureVoxels,  ///< the mean over a structure's voxels, by volume
    kStructureMean,    ///< that of a structure's mean dose
    kAllMeans,         ///< the worst of those of all structures
    /// The mean over the voxels within kIsodoseBand of a dose. If there are none, that of the voxel nearest
    /// to it.
    kIsodose,
  };

  /// In g/cm³. Lighter voxels are left out above a threshold, as in a run's summary.
  static constexpr double kMinDensity = 0.1;
  static constexpr double kIsodoseBand = 0.05;
  /// Fewer histories say too little about their own spread.
  static constexpr std::uint64_t kFirstTest = 10'000;

  double uncertainty = 0;
  Region region = Region::kAboveThreshold;
  double threshold = 0.5;     // the part of the maximum, for kAboveThreshold
  std::size_t structure = 0;  // its index in the problem, for the next two; for kAllMeans, their count
  double isodose = 0;         // Gy per history
};

/// How well a target's region is known, relative to its dose. Both are 1 where nothing was scored, and 0
/// if the sources emit nothing but alphas.
struct Precision {
  double uncertainty = 0;  // u
  double unseen = 0;       // 3d / (S + 3d)

  /// At most 1 if both meet the target. It falls as one over the root of the histories.
  [[nodiscard]] double excess_over(double target) const;
};

/// What a tally's sums stand for.
struct TallyScale {
  std::uint64_t histories = 0;
  double rare_deposit = 0;  // d, in the tally's units
  double units_per_mev = 0;
};

Precision measure_precision(const UncertaintyTarget& target, const Problem& problem, const DoseTally& tally,
                            const TallyScale& scale);

/// The same to the last bit, from no more of the tally than a back end gives without a hand-over. The first
/// is for the two regions that follow from the dose, and gives nothing if those voxels are not enough.
std::optional<Precision> measure_precision(const UncertaintyTarget& target, const Problem& problem,
                                           std::span<const TallyEntry> high_doses, const TallyScale& scale);
Precision precision_of_means(const UncertaintyTarget& target, const Problem& problem,
                             std::span<const VoxelSums> channels, const TallyScale& scale);

/// The least sum over density of a voxel in the band around a target's isodose.
double isodose_floor(const UncertaintyTarget& target, const Problem& problem, const TallyScale& scale);

/// How many histories it will take, if `histories` gave an uncertainty of `excess` times the target.
std::uint64_t histories_needed(std::uint64_t histories, double excess);

/// When to test again. It follows from the tally and not from the clock, so a stop is reproducible.
std::uint64_t next_test(std::uint64_t histories, double excess);

}  // namespace voxgray
