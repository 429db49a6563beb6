#include "engine/stopping.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/assert.hpp"
#include "core/parallel.hpp"
#include "engine/model/tally_layout.hpp"
#include "engine/sources/traits.hpp"
#include "engine/transport/transport_view.hpp"

namespace voxgray {
namespace {

/// The weighted mean of the precisions of a tally's entries.
class MeanPrecision {
 public:
  explicit MeanPrecision(const TallyScale& scale)
      : histories_(scale.histories), rare_deposit_(scale.rare_deposit) {}

  void add(const VoxelSums& sums, double weight) {
    const double unseen = 3 * rare_deposit_;
    sums_.uncertainty += weight * relative_uncertainty(sums, histories_);
    sums_.unseen += weight * unseen / (sums.sum.value() + unseen);
    weight_ += weight;
  }
  void add(const MeanPrecision& other) {
    sums_.uncertainty += other.sums_.uncertainty;
    sums_.unseen += other.sums_.unseen;
    weight_ += other.weight_;
  }
  [[nodiscard]] bool is_empty() const { return weight_ == 0; }
  [[nodiscard]] Precision value() const {
    return weight_ > 0 ? Precision{sums_.uncertainty / weight_, sums_.unseen / weight_} : Precision{1, 1};
  }

 private:
  std::uint64_t histories_;
  double rare_deposit_;
  Precision sums_;
  double weight_ = 0;
};

/// In a unit of its own, and zero for a voxel that is too light to count.
double counted_dose(const Phantom& phantom, std::size_t index, const VoxelSums& sums) {
  const double density = phantom.density(index);
  return density >= UncertaintyTarget::kMinDensity ? sums.sum.value() / density : 0;
}

/// Calls visit(dose, sums) for the voxels of a row along x in which something was scored.
template <class Visit>
void for_each_dose(const Phantom& phantom, const TallyLayout& layout, const DoseTally& tally, std::size_t row,
                   Visit visit) {
  const auto width = static_cast<std::size_t>(phantom.grid.size.x);
  const std::size_t first_entry = layout.entry_of_voxel(row * width);
  for (std::size_t x = 0; x < width; ++x) {
    const VoxelSums sums = layout.sums_at(tally, first_entry + x);
    if (sums.sum != WideSum{}) visit(counted_dose(phantom, row * width + x, sums), sums);
  }
}

/// Each slice has its own sums, so that the result does not depend on the threads.
void add_voxels_above(double threshold, const Phantom& phantom, const TallyLayout& layout,
                      const DoseTally& tally, MeanPrecision& mean) {
  const auto slices = static_cast<std::size_t>(phantom.grid.size.z);
  const auto rows = static_cast<std::size_t>(phantom.grid.size.y);  // in each
  std::vector<double> maxima(slices * rows);
  for_each_in_parallel(slices, [&](std::size_t z) {
    for (std::size_t row = z * rows; row < (z + 1) * rows; ++row) {
      for_each_dose(phantom, layout, tally, row, [&](double dose, const VoxelSums& /*sums*/) {
        maxima[row] = std::max(maxima[row], dose);
      });
    }
  });
  const double level = threshold * std::ranges::max(maxima);
  std::vector<MeanPrecision> means(slices, mean);
  for_each_in_parallel(slices, [&](std::size_t z) {
    MeanPrecision own = mean;
    for (std::size_t row = z * rows; row < (z + 1) * rows; ++row) {
      if (maxima[row] <= level) continue;  // as most are
      for_each_dose(phantom, layout, tally, row, [&](double dose, const VoxelSums& sums) {
        if (dose > level) own.add(sums, 1);
      });
    }
    means[z] = own;
  });
  for (const MeanPrecision& slice : means) mean.add(slice);
}

/// In the unit of counted_dose.
double isodose_level(const UncertaintyTarget& target, const Problem& problem, const TallyScale& scale) {
  const double kilograms_at_unit_density = 1e-6 * problem.phantom->grid.voxel_volume();
  return target.isodose * kilograms_at_unit_density / kJoulePerMeV * scale.units_per_mev *
         static_cast<double>(scale.histories);
}

bool is_in_band(double dose, double level) {
  return std::abs(dose - level) <= UncertaintyTarget::kIsodoseBand * level;
}

void add_voxels_at(double level, const Phantom& phantom, const TallyLayout& layout, const DoseTally& tally,
                   MeanPrecision& mean) {
  struct Slice {
    MeanPrecision band;
    double least_miss = HUGE_VAL;
    VoxelSums nearest{};
  };
  const auto rows = static_cast<std::size_t>(phantom.grid.size.y);
  std::vector<Slice> slices(phantom.grid.size.z, {mean});
  for_each_in_parallel(slices.size(), [&](std::size_t z) {
    Slice own = slices[z];
    for (std::size_t row = z * rows; row < (z + 1) * rows; ++row) {
      for_each_dose(phantom, layout, tally, row, [&](double dose, const VoxelSums& sums) {
        if (is_in_band(dose, level)) own.band.add(sums, 1);
        if (const double miss = std::abs(dose - level); dose > 0 && miss < own.least_miss)
          own = {own.band, miss, sums};
      });
    }
    slices[z] = own;
  });
  for (const Slice& slice : slices) mean.add(slice.band);
  if (mean.is_empty()) mean.add(std::ranges::min(slices, {}, &Slice::least_miss).nearest, 1);
}

/// `sums_of` gives a structure's sums.
template <class SumsOf>
Precision worst_of_means(const UncertaintyTarget& target, const Problem& problem, const TallyScale& scale,
                         SumsOf sums_of) {
  const bool of_all = target.region == UncertaintyTarget::Region::kAllMeans;
  const std::size_t end = of_all ? target.structure : target.structure + 1;
  Precision worst;
  for (std::size_t structure = of_all ? 0 : target.structure; structure < end; ++structure) {
    if (problem.structures->at(structure).voxels.empty()) continue;
    MeanPrecision mean(scale);
    mean.add(sums_of(structure), 1);
    worst = {std::max(worst.uncertainty, mean.value().uncertainty),
             std::max(worst.unseen, mean.value().unseen)};
  }
  return worst;
}

std::uint64_t times(std::uint64_t histories, double factor) {
  constexpr auto kMost = static_cast<double>(Problem::kMaxHistories);
  return static_cast<std::uint64_t>(std::min(static_cast<double>(histories) * factor, kMost));
}

}  // namespace

double Precision::excess_over(double target) const {
  return std::max(uncertainty / target, std::sqrt(unseen / target));
}

double isodose_floor(const UncertaintyTarget& target, const Problem& problem, const TallyScale& scale) {
  return (1 - UncertaintyTarget::kIsodoseBand) * isodose_level(target, problem, scale);
}

Precision measure_precision(const UncertaintyTarget& target, const Problem& problem, const DoseTally& tally,
                            const TallyScale& scale) {
  if (std::ranges::none_of(problem.sources, needs_transport)) return {};
  const TallyLayout layout(problem);
  VOXGRAY_ASSERT(layout.fits(tally));
  MeanPrecision mean(scale);
  switch (target.region) {
    case UncertaintyTarget::Region::kAboveThreshold:
      add_voxels_above(target.threshold, *problem.phantom, layout, tally, mean);
      break;
    case UncertaintyTarget::Region::kIsodose:
      add_voxels_at(isodose_level(target, problem, scale), *problem.phantom, layout, tally, mean);
      break;
    case UncertaintyTarget::Region::kStructureVoxels: {
      const Structure& structure = problem.structures->at(target.structure);
      for (std::size_t i = 0; i < structure.voxels.size(); ++i)
        mean.add(layout.sums_at(tally, layout.entry_of_voxel(structure.voxels[i])), structure.fractions[i]);
      break;
    }
    case UncertaintyTarget::Region::kStructureMean:
    case UncertaintyTarget::Region::kAllMeans:
      return worst_of_means(target, problem, scale,
                            [&](std::size_t structure) { return layout.structure_sums(tally, structure); });
  }
  return mean.value();
}

std::optional<Precision> measure_precision(const UncertaintyTarget& target, const Problem& problem,
                                           std::span<const TallyEntry> high_doses, const TallyScale& scale) {
  const Phantom& phantom = *problem.phantom;
  const TallyLayout layout(problem);
  struct Voxel {
    const TallyEntry* entry;
    double dose;
  };
  std::vector<std::vector<Voxel>> slices(phantom.grid.size.z);
  double maximum = 0;
  for (const TallyEntry& entry : high_doses) {
    const Index3 cell = layout.cell_of_entry(entry.index);
    const double dose = counted_dose(phantom, phantom.grid.index(cell), entry.sums);
    slices[cell.z].push_back({&entry, dose});
    maximum = std::max(maximum, dose);
  }
  const bool on_isodose = target.region == UncertaintyTarget::Region::kIsodose;
  const double level = on_isodose ? isodose_level(target, problem, scale) : target.threshold * maximum;
  // The sums are made in the order of add_voxels_above and add_voxels_at.
  MeanPrecision mean(scale);
  std::vector<MeanPrecision> means(slices.size(), mean);
  for_each_in_parallel(slices.size(), [&](std::size_t z) {
    std::ranges::sort(slices[z], {}, [](const Voxel& voxel) { return voxel.entry->index; });
    MeanPrecision own = mean;
    for (const auto& [entry, dose] : slices[z]) {
      if (on_isodose ? is_in_band(dose, level) : dose > level) own.add(entry->sums, 1);
    }
    means[z] = own;
  });
  for (const MeanPrecision& slice : means) mean.add(slice);
  if (on_isodose && mean.is_empty()) return std::nullopt;
  return mean.value();
}

Precision precision_of_means(const UncertaintyTarget& target, const Problem& problem,
                             std::span<const VoxelSums> channels, const TallyScale& scale) {
  return worst_of_means(target, problem, scale, [&](std::size_t structure) {
    return total(
        channels.subspan(std::size_t{TallyLayout::channel_of_structure(structure)} * ChannelView::kStripes,
                         ChannelView::kStripes));
  });
}

std::uint64_t histories_needed(std::uint64_t histories, double excess) {
  return times(histories, excess * excess);
}

// A test may cost a copy of the tally, so there are few. A far estimate can be three times too high, since a
// noisy maximum singles out the noisiest voxels, so it is followed only a quarter of the way. A near one is
// passed by a little, so that the next test is likely the last. The numbers are judgements, and changing one
// changes where runs stop.
std::uint64_t next_test(std::uint64_t histories, double excess) {
  constexpr double kFar = 4, kLeastGrowth = 2, kMostGrowth = 16, kOvershoot = 1.01;
  const double needed = excess * excess;
  if (needed <= kFar) return times(histories, kOvershoot * needed);
  return times(histories, std::clamp(needed / 4, kLeastGrowth, kMostGrowth));
}

}  // namespace voxgray
