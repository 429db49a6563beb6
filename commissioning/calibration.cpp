#include "commissioning/calibration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "commissioning/pencil_model.hpp"
#include "core/errors.hpp"
#include "engine/sources/plan_tables.hpp"

namespace voxgray {
namespace {

/// A tank of water whose surface is at y = 0. It reaches well past any reference field, for the full scatter.
constexpr Grid kTank{{100, 90, 100}, {5, 5, 5}, {-247.5, 2.5, -247.5}};

/// The box around the reference point over which the dose is averaged. It stays clear of the penumbra and of
/// the build-up, where the pencil model is least exact.
Structure central_region(const ReferenceDose& reference) {
  constexpr double kHalfWidth = 0.3;  // of the field's side
  constexpr double kHalfLength = 30;  // mm of depth
  const double middle = std::max(reference.depth, 2 * kHalfLength);
  Structure region;
  for (std::uint32_t voxel = 0; voxel < kTank.voxel_count(); ++voxel) {
    const auto [x, depth, y] = kTank.centre(kTank.cell(voxel));
    if (std::abs(x) > kHalfWidth * reference.field[0] || std::abs(y) > kHalfWidth * reference.field[1] ||
        std::abs(depth - middle) > kHalfLength)
      continue;
    region.voxels.push_back(voxel);
    region.fractions.push_back(1);
  }
  return region;
}

Problem in_tank(const Plan& plan, const Structure& region) {
  Problem problem;
  problem.materials = {builtin_material("water")};
  problem.phantom = std::make_shared<const Phantom>(
      Phantom{kTank, {{0, 1}}, std::vector<std::uint16_t>(kTank.voxel_count())});
  problem.structures = std::make_shared<const std::vector<Structure>>(1, region);
  problem.sources.emplace_back().shape = plan;
  problem.histories = Problem::kMaxHistories;
  return problem;
}

}  // namespace

HeadCalibration calibrate(const Linac& head, const ReferenceDose& reference, double uncertainty,
                          const RunOptions& options, const ProgressCallback& progress) {
  // Beyond the noise. It is a judgement of where the pencil model, and so the fit, can no longer be trusted.
  constexpr double kMostDisagreement = 0.03;
  const TankPoint reference_point{reference.field, reference.ssd, {0, 0, reference.depth}};
  const Plan plan{{head}, {tank_beam(head, reference_point)}};
  const Structure region = central_region(reference);
  std::vector<TankPoint> points;  // the region's voxels, and then the reference point
  for (const std::uint32_t voxel : region.voxels) {
    const auto [x, depth, y] = kTank.centre(kTank.cell(voxel));
    points.push_back({reference.field, reference.ssd, {x, y, depth}});
  }
  points.push_back(reference_point);
  const std::vector<double> pencils = pencil_doses(head, points);

  const Problem problem = in_tank(plan, region);
  RunState state = initial_state(problem, resolve_settings(problem, options.variance_reduction));
  const UncertaintyTarget target{uncertainty, UncertaintyTarget::Region::kStructureMean};
  const std::optional<RunResult> run =
      simulate(problem, options, {.target = target, .progress = progress}, state);
  if (!run) throw RunFault("the calibration was abandoned; no model is given");
  double transported = 0;
  for (const std::uint32_t voxel : region.voxels) transported += run->dose[voxel];
  const double ratio =
      transported * PlanTables(plan, kTank).particles() / std::reduce(pencils.begin(), pencils.end() - 1);
  if (!(std::abs(ratio - 1) < kMostDisagreement + 4 * uncertainty))
    throw RunFault(fmt::format(
        "transport gives {:.3f} times the pencil model's dose in the reference field; no model is given",
        ratio));
  return {head.fluence_per_mu * reference.gray_per_mu / (ratio * pencils.back()), *run->target_uncertainty,
          ratio};
}

}  // namespace voxgray
