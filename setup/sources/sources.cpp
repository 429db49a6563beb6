#include "setup/sources/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>
#include <variant>

#include "core/errors.hpp"
#include "core/names.hpp"
#include "engine/sources/traits.hpp"
#include "setup/sources/chain/chains.hpp"
#include "setup/sources/sealed/implant_checks.hpp"

namespace voxgray {
namespace {

const std::string& where_of(const CaseSource& source) {
  return std::visit([](const auto& kind) -> const std::string& { return kind.where; }, source);
}

DoseUnit unit_of(const CaseSource& source) {
  return std::visit([](const auto& kind) { return kind.unit(); }, source);
}

/// Doses can be added only if they have one unit, which is returned.
DoseUnit common_unit(const Case& asked) {
  if (asked.sources.empty()) throw InputError(fmt::format("{}: there is no source", asked.name));
  const DoseUnit first = unit_of(asked.sources.front());
  for (const CaseSource& source : asked.sources) {
    const DoseUnit unit = unit_of(source);
    if (unit == first) continue;
    const bool one_is_relative = unit == DoseUnit::kPerHistory || first == DoseUnit::kPerHistory;
    throw InputError(fmt::format("{} gives {}, but sources[0] gives {}; expected {}", where_of(source),
                                 name_of(kDoseUnitNames, unit), name_of(kDoseUnitNames, first),
                                 one_is_relative
                                     ? "a strength for every source, or for none"
                                     : "a dose from every source, or a dose rate from every source"));
  }
  return first;
}

/// The histories that a run can have with a source that replays so many. History n of a run is history n of
/// the file, if it falls to that source, so that none is used twice. A lone source has made up for a
/// shortfall by using each particle several times; the other sources of a mixture would silently be cut
/// short.
std::uint64_t limit_histories(std::uint64_t recorded, const CaseSource& source,
                              const SourceContext& context) {
  if (context.histories > recorded && !context.alone && !context.histories_are_unlimited()) {
    throw InputError(fmt::format(
        "{} has {} original histories, and a mixture can have no more than each of its phase spaces, but {} "
        "are asked for; ask for at most {} histories, or run it apart from sources[{}]",
        where_of(source), recorded, context.histories, recorded, context.index == 0 ? 1 : 0));
  }
  return std::min(context.histories, recorded);
}

/// Those of beams have a check of their own among themselves.
void check_plans_share_a_period(const Case& asked) {
  std::set<bool> periods;
  for (const CaseSource& source : asked.sources) {
    if (const auto* beams = std::get_if<PlanSource>(&source)) periods.insert(beams->per_fraction);
    if (const auto* brachy = std::get_if<BrachyPlanSource>(&source)) periods.insert(brachy->per_fraction);
  }
  if (periods.size() < 2) return;
  throw InputError(
      fmt::format("{}: the sum of one fraction of a plan and all fractions of another would be neither; "
                  "expected the same dose_per for every plan",
                  asked.name));
}

void add_activities(const std::vector<double>& part, std::vector<double>& sums) {
  if (sums.empty()) sums.resize(part.size());
  for (std::size_t i = 0; i < part.size(); ++i) sums[i] += part[i];
}

/// Fills in what follows from the weights of all sources together.
void share_out(const std::vector<Source>& sources, SourceFindings& findings) {
  double total = 0;
  for (const Source& source : sources) total += source.weight;
  for (const Source& source : sources) findings.shares.push_back(source.weight / total);
  if (findings.unit == DoseUnit::kPerHistory) {
    for (double& activity : findings.structure_activities) activity /= total;
  } else {
    findings.source_particles = total;
  }
}

/// For all kinds of source alike, once each has its shape, its time course and its share.
void set_up_chains(const Case& asked, const Patient& patient, SourceSetup& setup, Warnings& warnings) {
  SourceFindings& findings = setup.findings;
  std::vector<float> alpha_dose;
  for (std::size_t i = 0; i < setup.sources.size(); ++i) {
    const ChainContext context{.patient = patient,
                               .where = where_of(asked.sources[i]),
                               .time_course = findings.time_courses[i],
                               .share = findings.shares[i],
                               .unit = findings.unit,
                               .quantity = asked.dose_quantity,
                               .is_scan = std::holds_alternative<ActivitySource>(asked.sources[i])};
    findings.chains.push_back(set_up_chain(setup.sources[i], context, alpha_dose, warnings));
  }
  if (!alpha_dose.empty())
    findings.alpha_dose = std::make_shared<const std::vector<float>>(std::move(alpha_dose));
}

}  // namespace

SourceNeeds needs_of_sources(const Case& asked) {
  common_unit(asked);
  SourceNeeds all;
  for (const CaseSource& source : asked.sources) {
    const SourceNeeds own =
        std::visit([&](const auto& kind) { return needs_of(kind, asked.of_first_release); }, source);
    all.ct_referrers.insert(all.ct_referrers.end(), own.ct_referrers.begin(), own.ct_referrers.end());
    all.has_plan |= own.has_plan;
    all.from_outside |= own.from_outside;
    all.whole_voxels |= own.whole_voxels;
    // Plans that name different boluses are refused once they are set up.
    if (!all.bolus_rois) all.bolus_rois = own.bolus_rois;
  }
  return all;
}

SourceSetup set_up_sources(const Case& asked, const Patient& patient, Warnings& warnings) {
  SourceSetup setup{.sources = {}, .histories = asked.histories.value(), .findings = {}};
  SourceFindings& findings = setup.findings;
  findings.unit = common_unit(asked);
  SourceContext context{.patient = patient,
                        .case_name = asked.name,
                        .alone = asked.sources.size() == 1,
                        .histories = setup.histories,
                        .of_first_release = asked.of_first_release};
  for (const CaseSource& source : asked.sources) {
    const auto add = [&](const auto& kind) {
      auto prepared = set_up_source(kind, context, warnings);
      setup.sources.push_back(std::move(prepared.source));
      findings.kinds.emplace_back(std::move(prepared.findings));
      findings.time_courses.push_back(std::move(prepared.time_course));
      add_activities(prepared.structure_activities, findings.structure_activities);
    };
    std::visit(add, source);
    if (const std::optional<std::uint64_t> recorded = traits_of(setup.sources.back()).recorded_histories)
      setup.histories = std::min(setup.histories, limit_histories(*recorded, source, context));
    ++context.index;
  }
  const std::vector<const PlanFindings*> plans = findings.plans();
  check_mixed_plans(plans, plans.size() < asked.sources.size(), warnings);
  check_implant(asked, setup.sources, patient, warnings);
  check_plans_share_a_period(asked);
  share_out(setup.sources, findings);
  set_up_chains(asked, patient, setup, warnings);
  return setup;
}

std::optional<std::string> weak_source_warning(const Case& resolved, std::span<const double> shares) {
  constexpr double kFewHistories = 100;
  constexpr double kSmallPart = 0.01;      // of an equal share
  constexpr double kUsualHistories = 1e7;  // for a run that has no limit
  const std::uint64_t limit = resolved.histories.value();
  const double histories = limit == Problem::kMaxHistories ? kUsualHistories : static_cast<double>(limit);
  const auto weakest = std::ranges::min_element(shares);
  if (*weakest * static_cast<double>(shares.size()) >= kSmallPart || *weakest * histories >= kFewHistories)
    return std::nullopt;
  return fmt::format(
      "{} gets only one history in {:.3g}, so its dose may be missing where the uncertainty looks small; if "
      "that dose matters, run it apart",
      where_of(resolved.sources[static_cast<std::size_t>(weakest - shares.begin())]), 1 / *weakest);
}

}  // namespace voxgray
