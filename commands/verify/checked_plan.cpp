#include "commands/verify/checked_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/second_check/second_check.hpp"
#include "commands/verify/beam_facts.hpp"
#include "core/large_arrays.hpp"
#include "core/phases.hpp"
#include "formats/dose/rtdose_terms.hpp"
#include "setup/case/names.hpp"

namespace voxgray::commands {
namespace {

const PlanFindings& plan_of(const Setup& beam) {
  return *beam.sources.plans().front();
}

/// One run of every beam, and what it shows.
struct Attempt {
  PlanCheck check;
  std::vector<float> dose;
};

Attempt attempt(const CheckContext& context, const PlanSetup& plan, const std::vector<Finding>& findings,
                Recalculation& recalculation, std::uint64_t histories) {
  const Patient& patient = *plan.beams.front().patient;
  const std::vector<StructureFacts> facts = plan.structures.facts(patient);
  SecondCheck check(plan.planned.total, *patient.phantom, *patient.structures, facts, context.clinic.limits);
  std::vector<float> sum = large_vector<float>(patient.phantom->voxels.size());
  recalculation.run(histories, [&](std::size_t i, const BeamDose& beam) {
    const std::optional<DoseMap>& planned = plan.planned.beams[i];
    check.add_beam(beam_facts(plan_of(plan.beams[i]), plan.files.plan->beam_doses), beam.dose,
                   beam.uncertainty, planned ? &*planned : nullptr);
    for_each_stretch_in_parallel(sum.size(), [&](std::size_t first, std::size_t end) {
      for (std::size_t voxel = first; voxel < end; ++voxel) sum[voxel] += beam.dose[voxel];
    });
  });
  const Phase phase("Comparing the doses");
  return {check.judge(findings), std::move(sum)};
}

/// Runs to the uncertainty that the limits call for. If noise then leaves the verdict open, it runs again for
/// longer, within a bound on the time.
Attempt settle(const CheckContext& context, const PlanSetup& plan, const std::vector<Finding>& findings,
               Recalculation& recalculation) {
  constexpr double kLeastGrowth = 2,
                   kMostGrowth = 16;  // of one attempt over the last, and of any over the first
  const VerifyOptions& options = context.options;
  const double uncertainty = options.uncertainty.value_or(context.clinic.limits.wanted_uncertainty());
  const std::uint64_t first =
      options.histories ? *options.histories : recalculation.histories_for(uncertainty, plan.planned.total);
  for (double growth = 1;;) {
    Attempt last = attempt(context, plan, findings, recalculation,
                           static_cast<std::uint64_t>(growth * static_cast<double>(first)));
    const PlanFigures& figures = last.check.figures;
    const bool is_open = figures.history_factor > 0 && figures.worst() == State::kInconclusive;
    if (!is_open || options.histories || options.uncertainty || growth == kMostGrowth) return last;
    growth = std::min(growth * std::max(figures.history_factor, kLeastGrowth), kMostGrowth);
  }
}

std::vector<ModelUsed> models_of(const std::vector<Setup>& beams) {
  std::vector<ModelUsed> models;
  for (const Setup& beam : beams) {
    const PlanFindings& plan = plan_of(beam);
    const LinacModel& model = plan.resolved.linacs.front();
    ModelUsed used{plan.choice.beams.front().machine, energy_text(model.linac), model.name,
                   plan.commissioned()};
    const auto known = std::ranges::find_if(models, [&](const ModelUsed& other) {
      return other.machine == used.machine && other.energy == used.energy && other.model == used.model;
    });
    if (known == models.end()) {
      models.push_back(std::move(used));
    } else {
      known->commissioned = known->commissioned && used.commissioned;
    }
  }
  return models;
}

VerifiedPlan describe_plan(const CheckContext& context, const PlanSetup& plan, std::uint64_t histories) {
  const Problem& problem = plan.beams.front().problem;
  VerifiedPlan verified = plan_identity(plan.files, plan.planned.uids, plan.fractions);
  verified.quantity = fmt::format("dose to {}", name_of(kDoseQuantityNames, problem.dose_quantity));
  verified.models = models_of(plan.beams);
  verified.calculation = calculation_rows(context, plan.rows, histories, problem.seed);
  return verified;
}

RecalculatedDose dose_of(const PlanSetup& plan, const VerifiedPlan& verified, std::vector<float> values,
                         bool anonymous) {
  const Patient& patient = *plan.beams.front().patient;
  if (const Structure* body = plan.structures.body(patient)) {
    std::vector<float> within = large_vector<float>(values.size());
    for (const std::uint32_t voxel : body->voxels) within[voxel] = values[voxel];
    values = std::move(within);
  }
  return {patient.phantom->grid, std::move(values),
          references_of_check(verified, *patient.findings.dicom, anonymous)};
}

}  // namespace

VerifiedPlan plan_identity(const PlanFiles& files, std::vector<std::string> dose_uids, int fractions) {
  const ExportedPlan& file = *files.plan;
  VerifiedPlan verified;
  verified.patient_name = file.patient_name;
  verified.patient_id = file.patient_id;
  verified.patient_birth_date = file.patient_birth_date;
  verified.plan_label = file.label;
  verified.plan_name = file.name;
  verified.plan_uid = file.uid;
  verified.dose_uids = std::move(dose_uids);
  verified.planning_system =
      files.doses.empty() || files.doses[0]->system.empty() ? file.system : files.doses[0]->system;
  verified.fractions = fractions;
  verified.dose_of = fractions == 1 ? "1 fraction" : fmt::format("all {} fractions", fractions);
  return verified;
}

TextRows calculation_rows(const CheckContext& context, TextRows rows, std::uint64_t histories,
                          std::uint64_t seed) {
  rows.emplace_back("Histories", fmt::format("{:.3g}, with seed {}", static_cast<double>(histories), seed));
  if (!context.clinic.name.empty()) rows.emplace_back("Clinic", context.clinic.name);
  return rows;
}

DoseReferences references_of_check(const VerifiedPlan& verified, const DicomContext& patient,
                                   bool anonymous) {
  DoseReferences references;
  references.quantity = fmt::format("{}, {}", kSecondCheckMark, verified.quantity);
  references.uncommissioned = !std::ranges::all_of(verified.models, &ModelUsed::commissioned);
  if (anonymous) return references;
  const std::vector<DicomValue> item{{dicom::kReferencedSopClass, dicom::kRtPlanClass},
                                     {dicom::kReferencedSopInstance, verified.plan_uid}};
  references.context = patient;
  references.plan = {{dicom::kDoseSummationType, "PLAN"}, {dicom::kReferencedPlans, {}, {item}}};
  return references;
}

CheckedPlan check_plan(const CheckContext& context, const PlanSetup& plan,
                       const std::vector<Finding>& findings, Recalculation& recalculation) {
  Attempt last = settle(context, plan, findings, recalculation);
  VerifiedPlan verified = describe_plan(context, plan, recalculation.histories());
  verified.check = std::move(last.check);
  RecalculatedDose dose = dose_of(plan, verified, std::move(last.dose), context.options.anonymous);
  return {std::move(verified), std::move(dose)};
}

}  // namespace voxgray::commands
