#pragma once

#include <optional>
#include <span>

#include "core/vec3.hpp"
#include "geometry/phantom.hpp"

/// The few figures that sum up a run's dose: its maximum, and the mean uncertainty of its high-dose region.
namespace voxgray {

/// In g/cm³. Lighter voxels are left out of the summary, because their noise could set the maximum.
inline constexpr double kMinSummaryDensity = 0.1;

struct DoseSummary {
  double maximum = 0;
  Vec3d position;                 // centre of the maximum's voxel
  double mean_uncertainty = 0;    // relative, of the voxels above half the maximum
  bool maximum_is_noise = false;  // by the rule of a structure's maximum, in dvh_noise.hpp
};

/// `uncertainty` is relative. Returns nothing if no voxel of at least kMinSummaryDensity has a dose.
std::optional<DoseSummary> summarize_dose(const Phantom& phantom, std::span<const float> dose,
                                          std::span<const float> uncertainty);

/// The mean over the voxels whose dose is within a share `band` of a level, if there are any.
std::optional<double> uncertainty_on_isodose(const Phantom& phantom, std::span<const float> dose,
                                             std::span<const float> uncertainty, double level, double band);

}  // namespace voxgray
