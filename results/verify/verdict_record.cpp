#include "results/verify/verdict_record.hpp"

#include <algorithm>
#include <cmath>

#include "core/names.hpp"
#include "core/version.hpp"
#include "results/verify/checks.hpp"
#include "results/verify/explanations.hpp"
#include "results/verify/limits_json.hpp"
#include "results/verify/outcome.hpp"
#include "setup/case/linac_model.hpp"

namespace voxgray {
namespace {

constexpr int kVerdictVersion = 1;
constexpr double kPerCent = 100;

/// To six decimals, which drops the digits that a change of unit brings.
double rounded(double value) {
  return std::round(1e6 * value) / 1e6;
}

Json or_null(const std::optional<double>& value) {
  return value ? Json(*value) : Json();
}

Json figure_json(const Figure& figure, double factor) {
  return {{"value", rounded(factor * figure.value)},
          {"uncertainty", rounded(factor * figure.uncertainty)},
          {"tolerance", rounded(factor * figure.limits.tolerance)},
          {"action", rounded(factor * figure.limits.action)},
          {"state", name_of(kStateKeys, figure.state)}};
}

Json dose_json(const DoseFigure& dose) {
  return {{"planned_Gy", dose.planned},
          {"recalculated_Gy", dose.ours},
          {"difference_percent", figure_json(dose.difference, kPerCent)}};
}

Json structure_json(const StructureFigures& structure) {
  const bool target = structure.role == Role::kTarget, compared = structure.compared_share > 0;
  return {{"name", structure.name},
          {"role", target ? "target" : "organ"},
          {"volume_cm3", rounded(structure.volume / 1000)},
          {"compared_percent", rounded(kPerCent * structure.compared_share)},
          {"mean", compared ? dose_json(structure.mean) : Json()},
          {target ? "D95" : "D2", compared ? dose_json(structure.level) : Json()},
          {"pass_rate_percent", structure.pass_rate ? figure_json(*structure.pass_rate, kPerCent) : Json()}};
}

Json beam_json(const PlanFigures& figures, const BeamFigures& beam) {
  const BeamFacts& facts = beam.facts;
  std::vector<int> together;
  for (const std::size_t index : beam.together) together.push_back(figures.beams[index].facts.number);
  Json json{{"number", facts.number},
            {"name", facts.name},
            {"delivery", facts.delivery},
            {"MU", facts.monitor_units},
            {"share_percent", rounded(kPerCent * beam.share)},
            {"mean_leaf_gap_mm", or_null(facts.mean_leaf_gap)},
            {"method", nullptr},
            {"together_with", together},
            {"difference_percent", nullptr},
            {"matching_MU", nullptr},
            {"point", nullptr}};
  if (const auto& difference = beam.difference) {
    json["method"] = beam.fitted ? "fit" : "beam_dose";
    json["difference_percent"] = figure_json(*difference, kPerCent);
    if (together.empty() && difference->value > -1 && difference->state != State::kUnresolved)
      json["matching_MU"] = rounded(facts.monitor_units / (1 + difference->value));
  }
  if (facts.point) {
    json["point"] = {
        {"position_mm", list(*facts.point)},
        {"recalculated_Gy", or_null(beam.point_dose)},
        {"uncertainty_percent", beam.point_dose ? Json(rounded(kPerCent * beam.point_uncertainty)) : Json()},
        {"planned_Gy", or_null(beam.planned_point_dose)},
        {"stated_Gy", or_null(facts.stated_dose)}};
  }
  return json;
}

Json findings_json(const std::vector<Finding>& findings) {
  Json json = Json::array();
  for (const Finding& finding : findings)
    json.push_back(
        {{"topic", finding.topic}, {"text", finding.text}, {"state", name_of(kStateKeys, finding.state)}});
  return json;
}

/// The figures that locate a difference.
void add_pattern(const PlanFigures& figures, Json& json) {
  json["shift"] = json["region"] = json["shadow"] = json["fit"] = nullptr;
  if (const auto& shift = figures.shift) {
    json["shift"] = {{"vector_mm", list(shift->vector)},
                     {"length_mm", figure_json(shift->length, 1)},
                     {"blind_direction", shift->blind_direction ? list(*shift->blind_direction) : Json()}};
  }
  const RegionFigures& region = figures.region;
  const bool found = region.volume.value > 0;
  json["region"] = {{"volume_cm3", figure_json(region.volume, 1e-3)},
                    {"position_mm", found ? list(region.position) : Json()},
                    {"difference_percent", found ? Json(rounded(kPerCent * region.difference)) : Json()},
                    {"structure", nullptr}};
  if (const auto& place = region.place) {
    json["region"]["structure"] = {{"name", place->structure},
                                   {"density_g_cm3", rounded(place->our_density)},
                                   {"inside_percent", rounded(kPerCent * place->inside_share)}};
  }
  if (const auto& shadow = figures.shadow) {
    json["shadow"] = {{"structure", shadow->structure},
                      {"density_g_cm3", rounded(shadow->our_density)},
                      {"density_change_g_cm3", rounded(shadow->density_change)},
                      {"explained_percent", rounded(kPerCent * shadow->explained_share)},
                      {"difference_percent", figure_json(shadow->difference, kPerCent)}};
  }
  if (const auto& fit = figures.fit) {
    json["fit"] = {{"rms_before_percent", rounded(kPerCent * fit->before)},
                   {"rms_after_percent", rounded(kPerCent * fit->after)}};
  }
}

void add_figures(const PlanFigures& figures, Json& json) {
  json["tolerances"] = check_limits_json(figures.limits);
  json["spacing_mm"] = list(figures.spacing);
  json["maximum_Gy"] = figures.maximum;
  json["noise_percent"] = rounded(kPerCent * figures.noise);
  json["gamma"] = {{"pass_rate_percent", figure_json(figures.pass_rate, kPerCent)},
                   {"points", figures.gamma_points},
                   {"mean", rounded(figures.mean_gamma)}};
  json["target_is_high_dose_region"] = figures.target_is_high_dose;
  json["structures"] = json["beams"] = Json::array();
  for (const StructureFigures& structure : figures.structures)
    json["structures"].push_back(structure_json(structure));
  for (const BeamFigures& beam : figures.beams) json["beams"].push_back(beam_json(figures, beam));
  add_pattern(figures, json);
  json["findings"] = findings_json(figures.findings);
  if (!figures.is_of_implant) return;
  json["points"] = Json::array();
  for (const auto& [name, position, dose] : figures.points) {
    json["points"].push_back({{"name", name}, {"position_mm", list(position)}});
    json["points"].back().update(dose_json(dose));
  }
  if (figures.compares_volume) return;
  for (const char* key : {"spacing_mm", "maximum_Gy", "noise_percent", "gamma", "region"})
    json[key] = nullptr;
}

Json plan_json(const VerifiedPlan& plan, bool anonymous) {
  const PlanFigures& figures = plan.check.figures;
  Json json{{"passed", figures.passed()},
            {"outcome", outcome_of(figures.worst()).key},
            {"reasons", reasons_against(figures)},
            {"causes", likely_causes(figures)},
            {"open_points", open_points(figures)}};
  if (!anonymous) {
    json["patient"] = {
        {"name", plan.patient_name}, {"id", plan.patient_id}, {"birth_date", plan.patient_birth_date}};
    json["plan"] = {{"label", plan.plan_label},
                    {"name", plan.plan_name},
                    {"uid", plan.plan_uid},
                    {"dose_uids", plan.dose_uids}};
  }
  json["planning_system"] = plan.planning_system;
  json["fractions"] = plan.fractions;
  json["dose_of"] = plan.dose_of;
  json["quantity"] = plan.quantity;
  json["commissioned"] = is_commissioned(plan);
  json["models"] = json["calculation"] = Json::array();
  for (const ModelUsed& model : plan.models) {
    json["models"].push_back({{"machine", model.machine},
                              {"energy", model.energy},
                              {"model", model.model},
                              {"commissioned", model.commissioned}});
  }
  for (const auto& [label, text] : plan.calculation)
    json["calculation"].push_back({{"label", label}, {"text", text}});
  add_figures(figures, json);
  return json;
}

}  // namespace

Json verdict_record(const Verification& shown) {
  Json json{{"format_version", kVerdictVersion},
            {"voxgray_version", program_version()},
            {"notice", kResearchNotice},
            {"passed", shown.passed()},
            {"outcome", outcome_of(worst_state(shown)).key},
            {"commissioned", !shown.plans.empty() && std::ranges::all_of(shown.plans, is_commissioned)},
            {"names_patient", !shown.anonymous},
            {"time", shown.time},
            {"findings", findings_json(shown.findings)},
            {"plans", Json::array()}};
  for (const VerifiedPlan& plan : shown.plans) json["plans"].push_back(plan_json(plan, shown.anonymous));
  return json;
}

}  // namespace voxgray
