#include "analysis/second_check/implant_check.hpp"

#include <algorithm>
#include <utility>

#include "analysis/second_check/planned_dose.hpp"
#include "analysis/second_check/second_check.hpp"

namespace voxgray {
namespace {

/// A target's capped doses hide much of an error in the strength. This shell's mean shows all of it.
Structure prescribed_shell(const Grid& grid, const DoseMap& planned, double prescription) {
  Structure shell{"100 to 150 % of the prescription", {}, {}, 0};
  const std::vector<float> dose = planned_dose_on(grid, planned);
  for (std::uint32_t voxel = 0; voxel < dose.size(); ++voxel) {
    if (!(dose[voxel] > prescription && dose[voxel] <= 1.5 * prescription)) continue;
    shell.voxels.push_back(voxel);
    shell.fractions.push_back(1);
  }
  return shell;
}

}  // namespace

CheckLimits limits_for_implant(CheckLimits limits) {
  for (double* part :
       {&limits.gamma_dose, &limits.gamma_threshold, &limits.organ.tolerance, &limits.organ.action})
    *part /= kCapInPrescriptions;
  return limits;
}

PlanCheck judge_implant(DoseMap planned, double prescription, const Phantom& phantom,
                        std::vector<Structure> structures, std::vector<StructureFacts> facts,
                        std::vector<float> dose, std::span<const float> uncertainty,
                        const CheckLimits& limits) {
  const auto cap = static_cast<float>(kCapInPrescriptions * prescription);
  for (float& value : planned.dose) value = std::min(value, cap);
  for (float& value : dose) value = std::min(value, cap);
  if (Structure shell = prescribed_shell(phantom.grid, planned, prescription); !shell.voxels.empty()) {
    structures.push_back(std::move(shell));
    facts.push_back({Role::kTarget});
  }
  SecondCheck check(planned, phantom, structures, facts, limits);
  check.add_dose(dose, uncertainty);
  return check.judge();
}

PointFigures judge_point(std::string name, Vec3d position, double planned, PointDose ours, double least_base,
                         double distance_to_source, const CheckLimits& limits) {
  constexpr double kLeastDistance = 4;  // mm; nearer, the dose changes by over half within a voxel of 1 mm
  const double base = std::max(planned, least_base);
  Figure difference =
      judge_difference((ours.dose - planned) / base, ours.dose * ours.uncertainty / base, limits.point);
  if (distance_to_source < kLeastDistance) difference.state = State::kNotJudged;
  return {std::move(name), position, {planned, ours.dose, difference}};
}

}  // namespace voxgray
