#include "commands/verify/brachy_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/dose_summary.hpp"
#include "analysis/interpolation.hpp"
#include "analysis/second_check/implant_check.hpp"
#include "core/phases.hpp"
#include "setup/case/names.hpp"

namespace voxgray::commands {
namespace {

/// A point that the plan prescribes to need not get that dose. It counts only if it is the plan's one point
/// with a dose, to which the plan is then normalised.
std::vector<PointFigures> judge_points(const BrachyCase& brachy, const RunResult& result,
                                       const CheckLimits& limits) {
  const BrachyDelivery& delivery = brachy.plan().delivery;
  const auto listed =
      std::ranges::count_if(delivery.points, [](const PlanPoint& point) { return point.dose.has_value(); });
  // Without a volume, even a point of low dose must show an error in the strength.
  const double least_base = brachy.planned ? brachy.prescription / 2 : 0;
  std::vector<PointFigures> points;
  for (const auto& [name, position, dose, is_prescribed] : delivery.points) {
    const std::optional<PointDose> ours =
        dose_at_point(brachy.setup.problem.phantom->grid, result.dose, result.uncertainty, position);
    if (!dose || !ours) continue;
    points.push_back(judge_point(name, position, *dose, *ours, least_base,
                                 distance_to_dwells(position, delivery), limits));
    if (is_prescribed && listed > 1) points.back().dose.difference.state = State::kNotJudged;
  }
  return points;
}

/// How many times too uncertain the dose is. A point's noise should be a quarter of its tolerance.
double noise_excess(const BrachyCase& brachy, const RunResult& result, const CheckLimits& limits,
                    std::optional<double> asked) {
  double excess = 0;
  for (const PointFigures& point : judge_points(brachy, result, limits)) {
    const double noise = point.dose.ours > 0 ? point.dose.difference.uncertainty : 1;
    if (point.dose.difference.state != State::kNotJudged)
      excess = std::max(excess, noise / asked.value_or(limits.point.tolerance / 4));
  }
  if (!brachy.planned) return excess;
  // A dose far below its prescription fails at any noise.
  const std::optional<double> noise =
      uncertainty_on_isodose(*brachy.setup.problem.phantom, result.dose, result.uncertainty,
                             brachy.prescription, UncertaintyTarget::kIsodoseBand);
  return std::max(excess, noise.value_or(0) / asked.value_or(limits.gamma_dose * 4 / 3));
}

/// Goes on from a short run until the noise suits the limits. The result is in Gy.
std::pair<RunResult, std::uint64_t> recalculate_implant(const CheckContext& context, const BrachyCase& brachy,
                                                        const CheckLimits& limits, Simulator& simulator,
                                                        const RunOptions& engine,
                                                        const ProgressCallback& progress) {
  constexpr double kFirstHistories = 1e6, kMostGrowth = 30, kOvershoot = 1.1;
  const VerifyOptions& options = context.options;
  Problem problem = brachy.setup.problem;
  problem.structures = std::make_shared<const std::vector<Structure>>();  // their own tallies are not used
  problem.histories = options.histories.value_or(kFirstHistories);
  // Far beyond where `run` begins, so that a planned dose from voxgray shares no history with this one.
  RunState state = simulator.initial_state(problem, resolve_settings(problem, engine.variance_reduction),
                                           Problem::kMaxHistories / 2);
  for (;;) {
    std::optional<RunResult> result = simulator.run(problem, engine, {.progress = progress}, state);
    if (!result) throw CheckAbandoned{};
    for (float& dose : result->dose)
      dose = static_cast<float>(dose * brachy.setup.sources.source_particles.value());
    const double excess = noise_excess(brachy, *result, limits, options.uncertainty);
    if (excess <= 1 || options.histories || problem.histories >= kVerifyHistories.max / 100)
      return {std::move(*result), problem.histories};
    problem.histories = static_cast<std::uint64_t>(static_cast<double>(problem.histories) *
                                                   std::min(kOvershoot * excess * excess, kMostGrowth));
  }
}

VerifiedPlan describe_brachy_plan(const CheckContext& context, const BrachyCase& brachy,
                                  std::uint64_t histories) {
  const BrachyFindings& plan = brachy.plan();
  VerifiedPlan verified =
      plan_identity(brachy.files, brachy.planned ? brachy.planned->uids : std::vector<std::string>{},
                    plan.delivery.fractions);
  if (plan.plan.is_permanent) verified.dose_of = "all the seeds' decay";
  verified.quantity =
      fmt::format("dose to {}", name_of(kDoseQuantityNames, brachy.setup.problem.dose_quantity));
  verified.models = {{plan.plan.is_permanent ? "permanent implant" : plan.plan.type,
                      plan.resolved.model->nuclide.data.name, plan.resolved.model->name}};
  verified.calculation = calculation_rows(context, brachy.rows, histories, brachy.setup.problem.seed);
  return verified;
}

}  // namespace

CheckedPlan check_brachy_plan(const CheckContext& context, const BrachyCase& brachy,
                              std::vector<Finding> findings, Simulator& simulator, const RunOptions& engine,
                              const ProgressCallback& progress) {
  const CheckLimits limits = limits_for_implant(context.clinic.limits);
  auto [result, histories] = recalculate_implant(context, brachy, limits, simulator, engine, progress);
  const Phase phase("Comparing the doses");
  VerifiedPlan verified = describe_brachy_plan(context, brachy, histories);
  const std::vector<PointFigures> points = judge_points(brachy, result, limits);
  Grid grid = brachy.setup.problem.phantom->grid;
  if (brachy.planned) {
    const Phantom& phantom = *brachy.compared->phantom;
    const Interpolation at(BinEdges::of(grid), BinEdges::of(phantom.grid));
    result.dose = at.all(result.dose);
    grid = phantom.grid;
    verified.check =
        judge_implant(brachy.planned->total, brachy.prescription, phantom, *brachy.compared->structures,
                      brachy.facts, result.dose, at.all(result.uncertainty), limits);
  }

  PlanFigures& figures = verified.check.figures;
  figures.limits = limits;
  figures.is_of_implant = true;
  figures.compares_volume = brachy.planned.has_value();
  figures.points = points;
  const auto is_judged = [](const PointFigures& point) {
    return point.dose.difference.state != State::kNotJudged;
  };
  if (!brachy.planned && std::ranges::none_of(points, is_judged))
    findings.push_back(
        {"Points", "None of the plan's points can be judged. Export its RTDOSE.", State::kInconclusive});
  figures.findings.insert(figures.findings.begin(), findings.begin(), findings.end());
  DoseReferences references =
      references_of_check(verified, brachy.plan().plan.context, context.options.anonymous);
  references.uncommissioned = false;  // which is said of a linac
  return {std::move(verified), {grid, std::move(result.dose), std::move(references)}};
}

}  // namespace voxgray::commands
