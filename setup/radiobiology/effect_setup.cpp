#include "setup/radiobiology/effect_setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <variant>

#include "core/errors.hpp"
#include "core/names.hpp"
#include "setup/radiobiology/dose_rates.hpp"
#include "setup/radiobiology/tissues.hpp"

namespace voxgray {
namespace {

/// Whether its dose comes in brief fractions.
bool is_beam(const CaseSource& source) {
  if (const auto* analytic = std::get_if<AnalyticSource>(&source)) return !analytic->nuclide;
  return std::holds_alternative<PlanSource>(source) || std::holds_alternative<PhaseSpaceSource>(source) ||
         std::holds_alternative<ScannerSource>(source) || std::holds_alternative<BrachyPlanSource>(source);
}

/// Of a case that asks for a BED.
Delivery delivery_of(const Case& asked) {
  const std::string& where = asked.radiobiology.value().where;
  const auto beams = std::ranges::count_if(asked.sources, is_beam);
  if (beams == 0) return Delivery::kOneCycle;
  if (beams < std::ssize(asked.sources)) {
    throw InputError(fmt::format(
        "{}: the sources mix beams with a nuclide, and one dose does not tell their shares in a voxel; run "
        "them apart, and add their BEDs",
        where));
  }
  bool any_course = false, any_fraction = false;
  for (const CaseSource& source : asked.sources) {
    if (const auto* plan = std::get_if<PlanSource>(&source))
      (plan->per_fraction ? any_fraction : any_course) = true;
    if (const auto* plan = std::get_if<BrachyPlanSource>(&source))
      (plan->per_fraction ? any_fraction : any_course) = true;
  }
  if (any_course && any_fraction) {
    throw InputError(
        fmt::format("{}: the dose is of one fraction of a plan and of all fractions of another; "
                    "give them the same dose_per, or run them apart and add their BEDs",
                    where));
  }
  return any_fraction ? Delivery::kOneFraction : Delivery::kCourse;
}

void check_unit_is_gray(const Radiobiology& asked, DoseUnit unit) {
  if (unit == DoseUnit::kGray) return;
  throw InputError(fmt::format(
      "{}: a BED needs a dose in Gy, but the sources give {}; {}", asked.where, name_of(kDoseUnitNames, unit),
      unit == DoseUnit::kPerHistory ? "give each its strength" : "integrate their activity over time"));
}

/// A BED needs the dose of each fraction, so all fractions must be alike.
void check_plan_has_even_fractions(const Radiobiology& asked, const PlanFindings& plan, Warnings& warnings) {
  const PlanSource& source = plan.resolved;
  if (plan.choice.several_groups) {
    throw InputError(
        fmt::format("{}: {} sums fraction groups whose fractions differ; run each fraction_group "
                    "apart, and add their BEDs",
                    asked.where, source.where));
  }
  if (asked.fractions && !source.per_fraction && *asked.fractions != plan.choice.fractions) {
    Quote{asked.where + ".fractions", fmt::to_string(*asked.fractions)}.fail(fmt::format(
        "{}, the fractions that the dose of {} is of; for another number of that plan's fractions, "
        "set its dose_per to \"fraction\"",
        plan.choice.fractions, source.where));
  }
  if (!plan.choice.all_beams) {
    warnings.add(
        fmt::format("{}: the BED is as if only the listed beams were delivered; the BEDs of the beams "
                    "of one fraction do not add up",
                    source.where));
  }
}

/// The fractions of a brachytherapy plan, which must be alone, and must deliver each in a few minutes.
int count_brachy_fractions(const Radiobiology& asked, const SourceFindings& sources) {
  const BrachyFindings& found = *sources.brachy_plans().front();
  if (sources.kinds.size() > 1 || found.delivery.groups.size() > 1)
    throw InputError(fmt::format(
        "{}: run each brachytherapy plan and each fraction_group apart, and add their BEDs", asked.where));
  if (!found.has_brief_fractions()) {
    throw InputError(
        fmt::format("{}: the plan of {} is not of HDR, so its BED depends on repair; for a permanent "
                    "implant, give its result to "
                    "voxgray bed with half_life_s and repair_half_time_s",
                    asked.where, found.resolved.where));
  }
  const int planned = found.delivery.fractions;
  if (found.resolved.per_fraction && asked.fractions) return *asked.fractions;
  if (planned >= 1 && planned <= Radiobiology::kMaxSessions && asked.fractions.value_or(planned) == planned)
    return planned;
  Quote{asked.where + ".fractions", asked.fractions ? fmt::to_string(*asked.fractions) : "missing"}.fail(
      planned >= 1 ? fmt::format("{}, the fractions of the plan", planned)
                   : "the number of fractions, as the plan gives none");
}

int count_fractions(const Radiobiology& asked, const SourceFindings& sources, Warnings& warnings) {
  if (!sources.brachy_plans().empty()) return count_brachy_fractions(asked, sources);
  const std::vector<const PlanFindings*> plans = sources.plans();
  for (const PlanFindings* plan : plans) check_plan_has_even_fractions(asked, *plan, warnings);
  if (asked.fractions) return *asked.fractions;

  const Quote missing{asked.where + ".fractions"};
  if (plans.empty()) missing.fail("the number of equal fractions into which the dose is divided");
  if (sources.kinds.size() > 1) {
    missing.fail(
        "the number of fractions, if each delivers all the sources; if they follow each other, run "
        "them apart and add their BEDs");
  }
  const int planned = plans.front()->choice.fractions;
  if (planned < 1 || planned > Radiobiology::kMaxSessions)
    missing.fail("the number of fractions, as the plan gives none");
  return planned;
}

/// Whether there is an alpha dose to weigh.
bool check_alphas(const Radiobiology& asked, const SourceFindings& sources, Warnings& warnings) {
  const bool has_alphas = sources.alpha_dose != nullptr;
  if (has_alphas && !asked.all_tissue.alpha_rbe)
    Quote{asked.where + ".alpha_rbe"}.fail(
        "the RBE of the alpha particles, which the BED of their dose needs");
  if (!has_alphas && asked.all_tissue.alpha_rbe)
    warnings.add(
        fmt::format("{}.alpha_rbe changes nothing, as no source emits alpha particles", asked.where));
  return has_alphas;
}

}  // namespace

void check_radiobiology(const Case& asked) {
  if (!asked.radiobiology || !asked.radiobiology->all_tissue.alpha_beta || asked.sources.empty()) return;
  static_cast<void>(model_of_tissues(*asked.radiobiology, {}, delivery_of(asked)));
}

std::shared_ptr<const EffectModel> set_up_effect_model(const Case& asked, const Patient& patient,
                                                       const SourceSetup& sources, Warnings& warnings) {
  if (!asked.radiobiology) return nullptr;
  const Radiobiology& keys = *asked.radiobiology;
  const Delivery delivery = keys.all_tissue.alpha_beta ? delivery_of(asked) : Delivery::kUnknown;
  const ListedResponses responses = responses_by_structure(keys, *patient.structures);
  EffectModel model = model_of_tissues(keys, responses, delivery);
  if (model.has_bed()) check_unit_is_gray(keys, sources.findings.unit);
  model.weighs_alphas = check_alphas(keys, sources.findings, warnings);
  if (delivery == Delivery::kOneCycle) {
    model.sessions = keys.cycles.value_or(1);
    add_dose_rates(keys, responses, patient, sources, model, warnings);
  } else if (model.has_bed()) {
    model.sessions = count_fractions(keys, sources.findings, warnings);
  }
  if (!model.has_bed() && !model.weighs_alphas) return nullptr;
  return std::make_shared<const EffectModel>(std::move(model));
}

}  // namespace voxgray
