#include "analysis/dose_summary.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "analysis/dvh_noise.hpp"
#include "core/large_arrays.hpp"
#include "core/parallel.hpp"

namespace voxgray {
namespace {

struct Hottest {
  float dose = 0;
  std::size_t voxel = 0;
};

/// Of the voxels above half the maximum.
struct HighDose {
  double count = 0;
  double uncertainties = 0;  // their sum
  double surely_reached = 0;
};

/// Calls add(part, voxel) for all voxels, with a part for each slice. So the parts do not depend on the
/// threads.
template <class Part, class Add>
std::vector<Part> gather_by_slice(const Grid& grid, Add add) {
  std::vector<Part> parts(static_cast<std::size_t>(grid.size.z));
  const std::size_t slice_size = grid.voxel_count() / parts.size();
  for_each_in_parallel(parts.size(), [&](std::size_t z) {
    Part part;
    for (std::size_t voxel = z * slice_size; voxel < (z + 1) * slice_size; ++voxel) add(part, voxel);
    parts[z] = part;
  });
  return parts;
}

}  // namespace

std::optional<DoseSummary> summarize_dose(const Phantom& phantom, std::span<const float> dose,
                                          std::span<const float> uncertainty) {
  const auto counts_above = [&](std::size_t voxel, float level) {
    return dose[voxel] > level && phantom.density(voxel) >= kMinSummaryDensity;
  };
  const std::vector<Hottest> hot =
      gather_by_slice<Hottest>(phantom.grid, [&](Hottest& part, std::size_t voxel) {
        if (counts_above(voxel, part.dose)) part = {dose[voxel], voxel};
      });
  const Hottest hottest = *std::ranges::max_element(hot, {}, &Hottest::dose);
  const float maximum = hottest.dose;
  if (maximum == 0) return std::nullopt;

  const auto add_high = [&](HighDose& part, std::size_t voxel) {
    if (!counts_above(voxel, maximum / 2)) return;
    ++part.count;
    part.uncertainties += uncertainty[voxel];
    part.surely_reached =
        std::max(part.surely_reached, dose[voxel] * (1 - kExtremeSigmas * uncertainty[voxel]));
  };
  HighDose high;
  for (const HighDose& part : gather_by_slice<HighDose>(phantom.grid, add_high)) {
    high = {high.count + part.count, high.uncertainties + part.uncertainties,
            std::max(high.surely_reached, part.surely_reached)};
  }
  const Vec3d position = phantom.grid.centre(phantom.grid.cell(hottest.voxel));
  const bool maximum_is_noise = maximum - high.surely_reached > kMostlyNoise * maximum;
  return DoseSummary{maximum, position, high.uncertainties / high.count, maximum_is_noise};
}

std::optional<double> uncertainty_on_isodose(const Phantom& phantom, std::span<const float> dose,
                                             std::span<const float> uncertainty, double level, double band) {
  struct Band {
    double sum = 0, count = 0;
  };
  Band whole;
  for (const Band& part : summarise_in_parts(dose.size(), [&](std::size_t first, std::size_t end) {
         Band own;
         for (std::size_t i = first; i < end; ++i) {
           if (std::abs(dose[i] - level) <= band * level && phantom.density(i) >= kMinSummaryDensity)
             own = {own.sum + uncertainty[i], own.count + 1};
         }
         return own;
       }))
    whole = {whole.sum + part.sum, whole.count + part.count};
  return whole.count > 0 ? std::optional(whole.sum / whole.count) : std::nullopt;
}

}  // namespace voxgray
