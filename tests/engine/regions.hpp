#pragma once

#include <gmock/gmock.h>

#include <cmath>

#include "tests/engine/problems.hpp"

namespace voxgray {

/// A cube of water around the origin, without a source.
inline Problem water_cube(int voxels, double spacing) {
  Problem problem = beam_on_water(ParticleKind::kPhoton, 1, {voxels, voxels, voxels}, spacing, 0);
  Grid& grid = edit(problem.phantom).grid;
  grid.origin.z = grid.origin.x;
  problem.sources.clear();
  return problem;
}

/// Adds a structure of the voxels whose centres `holds` accepts.
template <class Holds>
void add_region(Problem& problem, Holds holds) {
  const Grid& grid = problem.phantom->grid;
  Structure region{"region", {}, {}};
  for (std::uint32_t voxel = 0; voxel < grid.voxel_count(); ++voxel) {
    if (holds(grid.centre(grid.cell(voxel)))) region.voxels.push_back(voxel);
  }
  region.fractions.assign(region.voxels.size(), 1);
  edit(problem.structures).push_back(region);
}

struct MeanDose {
  double value = 0, error = 0;  // the standard error
};

inline MeanDose mean_dose(const Problem& problem, const RunResult& result, std::size_t region) {
  const std::vector<std::uint32_t>& voxels = (*problem.structures)[region].voxels;
  double sum = 0;
  for (const std::uint32_t voxel : voxels) sum += result.dose[voxel];
  const double mean = sum / static_cast<double>(voxels.size());
  return {mean, mean * result.structure_uncertainties[region]};
}

/// Within four standard errors and `allowed`, which is relative. It must be able to tell `sharpness`.
inline void expect_ratio(MeanDose one, MeanDose other, double ratio, double allowed = 0,
                         double sharpness = 0.05) {
  const double tolerance = allowed + 4 * std::hypot(one.error / one.value, other.error / other.value);
  EXPECT_NEAR(one.value / other.value / ratio, 1, tolerance);
  EXPECT_LT(tolerance, sharpness);
}

}  // namespace voxgray
