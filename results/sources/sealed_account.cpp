#include "results/sources/sealed_account.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/point_text.hpp"
#include "formats/dose/rtdose_terms.hpp"
#include "setup/case/linac_model.hpp"

namespace voxgray {
namespace {

TextRows implant_rows(const CapsuleFindings& capsule, const Implant& implant) {
  TextRows rows;
  if (const auto [kerma, uncertainty] = capsule.kerma_per_decay; kerma > 0) {
    rows.emplace_back(
        "Source model",
        fmt::format("{}: {:.4g} U/MBq; simulating that adds {:.2g} % to the uncertainty of all doses alike",
                    capsule.model->name, 1e6 / capsule.decays_per_u_second(), 100 * uncertainty));
  }
  if (implant.in_water) {
    rows.emplace_back("Medium", "each source alone in water, as in TG-43; the phantom gives only the grid");
  } else if (!implant.applicators.empty()) {
    rows.emplace_back("Applicators", fmt::to_string(implant.applicators.size()));
  }
  return rows;
}

/// All the sealed sources of a run share one entry.
void add_capsule(const CapsuleFindings& capsule, const Implant& implant, Json& run) {
  Json& json = run["sealed"];
  json["in_water"] = implant.in_water;
  if (capsule.kerma_per_decay.value == 0) return;
  const Json model{
      {"name", capsule.model->name},
      {"nuclide", capsule.model->nuclide.data.name},
      {"photons_per_decay", emission_total(capsule.capsule->photons, ParticleKind::kPhoton).yield},
      {"air_kerma_per_decay_Gy_cm2", capsule.kerma_per_decay.value},
      {"relative_uncertainty", capsule.kerma_per_decay.uncertainty}};
  Json& models = json["models"];
  if (std::find(models.begin(), models.end(), model) == models.end()) models.push_back(model);
}

/// In µGy at 1 m, of the fractions that the dose is of.
double total_air_kerma(const BrachyDelivery& delivery) {
  double sum = 0;
  for (const Dwell& dwell : delivery.dwells) sum += dwell.share / 3600;
  return sum;
}

/// A seed without a direction may stand several times.
std::size_t count_places(const BrachyFindings& found) {
  const std::vector<Dwell>& dwells = found.delivery.dwells;
  std::size_t places = 0;
  for (std::size_t i = 0; i < dwells.size(); ++i)
    places += i == 0 || dwells[i].pose.position != dwells[i - 1].pose.position ? 1 : 0;
  return places;
}

std::string delivery_text(const BrachyFindings& found) {
  const BrachyDelivery& delivery = found.delivery;
  if (found.plan.is_permanent) return fmt::format("{} seeds, for ever", count_places(found));
  return fmt::format("{} in {} channel{}, for {:.5g} s in {}", count_places(found), delivery.channels,
                     delivery.channels == 1 ? "" : "s", delivery.seconds,
                     delivery.groups.size() > 1 ? "one fraction of each group" : "a fraction");
}

std::string reference_strength_text(const BrachyFindings& found) {
  std::vector<double> strengths;
  for (const auto& [number, source] : found.plan.sources) strengths.push_back(source.air_kerma_strength);
  const auto [least, most] = std::ranges::minmax(strengths);
  std::string text =
      least == most ? fmt::format("{:.6g} U", least) : fmt::format("{:.6g} to {:.6g} U", least, most);
  text += " at the plan's reference time";
  if (found.resolved.decay_days != 0)
    text += fmt::format(", decayed for {:g} days", found.resolved.decay_days);
  return text;
}

}  // namespace

SourceText source_text(const SealedFindings& found) {
  const SealedSource& source = found.resolved;
  std::string summary =
      fmt::format("{} at {} mm along {}", source.model->name, point_text(source.pose.position),
                  point_text(normalized(source.pose.direction)));
  if (source.air_kerma_strength) summary += fmt::format(", {:.6g} U", *source.air_kerma_strength);
  if (source.strength.half_life)
    summary +=
        source.strength.duration ? fmt::format(" for {:.6g} s", *source.strength.duration) : ", permanent";
  return {.summary = summary, .details = implant_rows(found.capsule, source.implant), .decays = true};
}

void add_to_record(const SealedFindings& found, RecordPlace place) {
  add_capsule(found.capsule, found.resolved.implant, place.run);
}

SourceText source_text(const BrachyFindings& found) {
  const BrachyPlanSource& source = found.resolved;
  TextRows rows{{"Notice", kResearchNotice},
                {"Plan", source.path.string() + (source.shift ? ", placed by the input" : "")},
                {found.plan.is_permanent ? "Implant" : "Dwells", delivery_text(found)},
                {"Strength", reference_strength_text(found)}};
  std::ranges::move(implant_rows(found.capsule, source.implant), std::back_inserter(rows));
  const int fractions = source.per_fraction ? 1 : found.delivery.fractions;
  std::string period = fractions == 1 ? "one fraction" : fmt::format("{} fractions", fractions);
  if (found.plan.is_permanent) period = "all the seeds' decay";
  return {.summary = fmt::format("a brachytherapy plan ({}) with {}",
                                 found.plan.is_permanent ? "permanent" : found.plan.type, source.model->name),
          .details = rows,
          .decays = true,
          .period = period};
}

void add_to_record(const BrachyFindings& found, RecordPlace place) {
  const BrachyDelivery& delivery = found.delivery;
  add_capsule(found.capsule, found.resolved.implant, place.run);
  for (const auto& [name, position, dose, is_prescribed] : delivery.points) {
    Json point{{"name", name}, {"position_mm", list(position)}, {"source", place.index}};
    if (dose) point[is_prescribed ? "prescribed_Gy" : "planned_Gy"] = *dose;
    place.run["points"].push_back(point);
  }
  place.run["notice"] = kResearchNotice;
  place.own["plan"] = {{"uid", found.plan.uid},
                       {"fractions", delivery.fractions},
                       {"summation_type", found.summation_type()},
                       {"fraction_groups", delivery.groups},
                       {"plan_fraction_groups",
                        found.summation_type() == "PLAN" ? delivery.groups.size() : found.plan.groups.size()},
                       {"all_beams", true},
                       {"placed", found.resolved.shift.has_value()},
                       {"beams", Json::array()},
                       {"brachytherapy",
                        {{"type", found.plan.type},
                         {"permanent", found.plan.is_permanent},
                         {"brief_fractions", found.has_brief_fractions()},
                         {"channels", delivery.channels},
                         {"dwells", count_places(found)},
                         {"seconds_per_fraction", delivery.seconds},
                         {"total_air_kerma_uGy_at_1m", total_air_kerma(delivery)}}}};
}

}  // namespace voxgray
