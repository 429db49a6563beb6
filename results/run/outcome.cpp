#include "results/run/outcome.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/dose_map.hpp"
#include "analysis/dvh_noise.hpp"
#include "analysis/radiobiology/effects.hpp"
#include "core/errors.hpp"
#include "core/large_arrays.hpp"
#include "core/parallel.hpp"
#include "core/phases.hpp"
#include "core/point_text.hpp"
#include "core/stopwatch.hpp"
#include "results/run/dvh_tables.hpp"
#include "results/run/point_doses.hpp"
#include "results/run/treatment.hpp"
#include "setup/case/names.hpp"

namespace voxgray {
namespace {

/// From Gy per history to the description's unit.
void scale_to_unit(const Description& description, std::span<float> dose) {
  if (!description.source_particles) return;
  const double particles = *description.source_particles;
  for_each_stretch_in_parallel(dose.size(), [&](std::size_t first, std::size_t end) {
    const std::span<float> stretch = dose.subspan(first, end - first);
    if (std::ranges::max(stretch) * particles > DoseMap::kMaxDose) {
      throw InputError(
          fmt::format("{}: the sources' strength gives over {:g} Gy", description.name, DoseMap::kMaxDose));
    }
    for (float& value : stretch) value = static_cast<float>(value * particles);
  });
}

/// The DVHs, with each structure's mass and activity, and with marks on the figures that are mostly noise.
/// An `exact` dose, which only alphas brought, has none: not even where it is zero.
Dvh structure_doses(const Description& description, const ScoredDose& result, bool exact) {
  const Phantom& phantom = *description.phantom;
  const std::vector<Structure>& structures = *description.structures;
  const std::span<const double> uncertainties = result.structure_uncertainties;
  const std::span<const double> of_means = uncertainties.first(structures.size());
  const std::span<const double> of_energies = uncertainties.subspan(structures.size());  // if tallied
  Dvh dvh = dose_volume_histograms(structures, phantom.grid, result.dose, of_means);
  if (structures.empty()) return dvh;

  std::vector<float> sigma = large_vector<float>(result.dose.size());
  for_each_stretch_in_parallel(sigma.size(), [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) sigma[i] = result.dose[i] * result.uncertainty[i];
  });
  const NoisyDose noisy_dose{.dose = result.dose, .sigma = sigma, .phantom = &phantom};
  for_each_in_parallel(structures.size(), [&](std::size_t i) {
    StructureDose& row = dvh.structures[i];
    row.mass = description.contents[i].mass;
    row.activity = description.contents[i].activity;
    row.fit_uncertainty = description.contents[i].fit_uncertainty;
    row.mean_by_mass = mean_by_mass(structures[i], phantom, result.dose);
    if (!exact) {
      if (!of_energies.empty() && row.mean_uncertainty) row.mean_by_mass_uncertainty = of_energies[i];
      mark_noise(structures[i], noisy_dose, row);
    } else if (row.volume > 0) {
      row.mean_uncertainty = row.mean_by_mass_uncertainty = 0;
    }
  });
  dvh.of_nuclides =
      std::ranges::any_of(dvh.structures, [](const StructureDose& row) { return row.activity.has_value(); });
  if (dvh.of_nuclides) dvh.activity_unit = name_of(kActivityUnitNames, description.unit);
  return dvh;
}

std::shared_ptr<const Effects> effective_doses(const Description& description, const RunResult& result,
                                               const Dvh& dvh) {
  if (!description.effect_model) return nullptr;
  AbsorbedDose absorbed{.grid = description.phantom->grid,
                        .structures = *description.structures,
                        .dose = result.dose,
                        .uncertainty = result.uncertainty,
                        .phantom = description.phantom.get()};
  if (description.alpha_dose) absorbed.alpha = result.parts.front().dose;
  return std::make_shared<const Effects>(effects_of(*description.effect_model, absorbed, dvh));
}

std::vector<std::string> dose_warnings(const RunResult& result,
                                       const std::optional<UncertaintyTarget>& target, const Dvh& dvh) {
  std::vector<std::string> warnings;
  if (result.energy.deposited == 0) warnings.emplace_back("no history deposited any energy");
  if (target && result.target_uncertainty > target->uncertainty) {
    warnings.push_back(fmt::format("the run ended at an uncertainty of {:.3g} %, short of its target",
                                   100 * *result.target_uncertainty));
  }
  if (auto warning = noise_warning(dvh)) warnings.push_back(std::move(*warning));
  return warnings;
}

/// Beside a sealed source, only a voxel or two are above half the maximum.
std::string mean_uncertainty_text(const Outcome& outcome, const DoseSummary& summary) {
  const Description& description = outcome.description;
  const double isodose = isodose_of(outcome);
  if (isodose == 0) {
    return fmt::format("{:.3g} % in the voxels above half the maximum{}", 100 * summary.mean_uncertainty,
                       description.settings.sealed_kerma ? ", which lie right beside a source" : "");
  }
  const std::optional<double> mean =
      uncertainty_on_isodose(*description.phantom, outcome.result.dose, outcome.result.uncertainty, isodose,
                             UncertaintyTarget::kIsodoseBand);
  const std::string level = fmt::format("{:.4g} {}", isodose, description.unit_name());
  return mean ? fmt::format("{:.3g} % on the isodose of {}", 100 * *mean, level)
              : "no voxel lies on the isodose of " + level;
}

std::string part_shares_text(const RunResult& result) {
  std::vector<std::string> shares;
  for (const PartResult& each : result.parts) {
    shares.push_back(fmt::format("{} {:.3g} %", name_of(kDosePartNames, each.part),
                                 100 * each.deposited / result.energy.deposited));
  }
  return fmt::format("{} of the absorbed energy", fmt::join(shares, ", "));
}

}  // namespace

double isodose_of(const Outcome& outcome) {
  const std::optional<UncertaintyTarget>& target = outcome.details.target;
  if (target && target->isodose > 0)
    return target->isodose * outcome.description.source_particles.value_or(1);
  return parse_json(outcome.description.record).value(Json::json_pointer("/sealed/prescription_Gy"), 0.0);
}

std::vector<std::string> Outcome::all_warnings() const {
  std::vector<std::string> all = description.warnings;
  all.insert(all.end(), details.warnings.begin(), details.warnings.end());
  all.insert(all.end(), warnings.begin(), warnings.end());
  return all;
}

Outcome analyse(Description description, RunState state, RunResult result, RunDetails details) {
  const Phase phase("Analysing the dose");
  const Stopwatch stopwatch;
  scale_to_unit(description, result.dose);
  const std::optional<DoseSummary> summary =
      summarize_dose(*description.phantom, result.dose, result.uncertainty);
  const bool only_alphas = description.alpha_dose && state.tally.emitted == WideSum{};
  Dvh dvh = structure_doses(description, result, only_alphas);
  std::vector<PartDvh> part_dvhs;
  for (PartResult& each : result.parts) {
    scale_to_unit(description, each.dose);
    part_dvhs.push_back({each.part, structure_doses(description, each, each.part == DosePart::kAlpha)});
  }
  std::shared_ptr<const Effects> effects = effective_doses(description, result, dvh);
  std::vector<std::string> warnings = dose_warnings(result, details.target, dvh);
  result.readout_seconds += stopwatch.seconds();
  return {std::move(description), std::move(state),    std::move(result),    std::move(details), summary,
          std::move(dvh),         std::move(warnings), std::move(part_dvhs), std::move(effects)};
}

TextRows dose_rows(const Outcome& outcome) {
  TextRows rows{{"Quantity", outcome.description.quantity_text}};
  if (const auto& summary = outcome.summary) {
    rows.emplace_back(
        "Maximum dose",
        fmt::format("{:.4g} {} at {} mm{}", summary->maximum, outcome.description.unit_name(),
                    point_text(summary->position), summary->maximum_is_noise ? "; mostly noise" : ""));
    rows.emplace_back("Mean uncertainty", mean_uncertainty_text(outcome, *summary));
  } else {
    rows.emplace_back("Maximum dose",
                      fmt::format("no dose in any voxel of {} g/cm3 or more", kMinSummaryDensity));
  }
  if (const RunResult& result = outcome.result; !result.parts.empty() && result.energy.deposited > 0)
    rows.emplace_back("Parts", part_shares_text(result));
  for (const TextRows& more : {treatment_rows(outcome), point_dose_rows(outcome)})
    rows.insert(rows.end(), more.begin(), more.end());
  return rows;
}

}  // namespace voxgray
