#include "setup/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <variant>

#include "core/assert.hpp"
#include "core/errors.hpp"
#include "core/phases.hpp"
#include "engine/sources/sealed_tables.hpp"
#include "engine/sources/traits.hpp"
#include "geometry/structure_algebra.hpp"
#include "setup/patient/devices.hpp"
#include "setup/radiobiology/effect_setup.hpp"
#include "setup/sources/sources.hpp"

namespace voxgray {
namespace {

void check_histories(const Case& asked) {
  if (asked.histories >= 1U && asked.histories <= Problem::kMaxHistories) return;
  Quote histories{asked.name + ": histories"};
  if (asked.histories) histories.value = fmt::to_string(*asked.histories);
  histories.fail(fmt::format("a whole number from 1 to {}", Problem::kMaxHistories));
}

bool has_kinetics(const CaseSource& source) {
  const auto* activity = std::get_if<ActivitySource>(&source);
  return activity != nullptr && activity->kinetics.has_value();
}

/// The result of a source that fills structures, of kinetics and of alphas is the structures' energy over
/// mass, so that is tallied too.
std::shared_ptr<const std::vector<Structure>> tallied_structures(const Patient& patient, const Case& asked,
                                                                 const SourceFindings& found) {
  if (!patient.needs.whole_voxels && !found.alpha_dose && std::ranges::none_of(asked.sources, has_kinetics))
    return patient.structures;
  return std::make_shared<const std::vector<Structure>>(
      with_energy_tallies(*patient.structures, *patient.phantom));
}

/// In TG-43's water there is no other medium.
DoseQuantity quantity_of(const Case& asked, std::span<const Source> sources) {
  const auto* sealed = std::get_if<Sealed>(&sources.front().shape);
  return sealed != nullptr && sealed->in_water ? DoseQuantity::kToWater : asked.dose_quantity;
}

/// A voxel's dose beside a sealed source is that of its tissue, and so must a structure's be.
std::shared_ptr<const Patient> displaced_by(std::span<const Source> sources,
                                            const std::shared_ptr<const Patient>& patient) {
  const Grid& grid = patient->phantom->grid;
  return with_tissue_alone(patient, tissue_shares(SealedScene(sources, grid).scene, grid));
}

/// The second half of set-up: all that follows once there is a patient.
Setup set_up_on(std::shared_ptr<const Patient> patient, const Case& asked) {
  const Phase phase("Setting up the sources");
  Warnings warnings = patient->warnings;
  warnings.doubts.accept(asked.accepted);
  SourceSetup sources = set_up_sources(asked, *patient, warnings);
  patient = displaced_by(sources.sources, patient);
  const DoseQuantity quantity = quantity_of(asked, sources.sources);
  std::shared_ptr<const EffectModel> effect_model = set_up_effect_model(asked, *patient, sources, warnings);
  for (const std::string& doubt : warnings.doubts.unused())
    warnings.add(fmt::format("{}: accept: there is no {:?} to accept", asked.name, doubt));

  Problem problem{.phantom = patient->phantom,
                  .materials = patient->materials,
                  .sources = std::move(sources.sources),
                  .transport = asked.transport,
                  .dose_quantity = quantity,
                  .structures = tallied_structures(*patient, asked, sources.findings),
                  .histories = sources.histories,
                  .seed = asked.seed,
                  .alpha_dose = sources.findings.alpha_dose,
                  .in_parts = asked.in_parts};
  Case resolved = asked;
  resolved.patient = patient->resolved;
  resolved.sources = sources.findings.resolved();
  resolved.dose_quantity = quantity;
  resolved.accepted = warnings.doubts.raised();
  resolved.histories = sources.histories;
  if (const auto weak = weak_source_warning(resolved, sources.findings.shares)) warnings.add(*weak);
  return {asked.name,
          std::move(problem),
          std::move(resolved),
          std::move(patient),
          std::move(sources.findings),
          std::move(warnings.lines),
          std::move(effect_model)};
}

}  // namespace

Setup set_up(const Case& asked) {
  check_histories(asked);
  check_radiobiology(asked);
  return set_up_on(std::make_shared<const Patient>(set_up_patient(asked, needs_of_sources(asked))), asked);
}

Setup set_up_without_limit(const Case& asked) {
  Case unlimited = asked;
  unlimited.histories = Problem::kMaxHistories;
  Setup setup = set_up(unlimited);
  setup.resolved.histories = asked.histories;
  return setup;
}

Setup set_up(const Case& changed, const Setup& kept) {
  check_histories(changed);
  const SourceNeeds needs = needs_of_sources(changed);
  check_devices_suit(*kept.patient, needs, changed.name);
  return set_up_on(with_structures_for(kept.patient, needs), changed);
}

Setup with_histories(Setup setup, std::uint64_t histories, std::uint64_t seed) {
  VOXGRAY_ASSERT(!history_limit(setup.problem.sources));
  if (const auto weak = weak_source_warning(setup.resolved, setup.sources.shares))
    std::erase(setup.warnings, *weak);
  setup.resolved.histories = setup.problem.histories = histories;
  setup.resolved.seed = setup.problem.seed = seed;
  if (const auto weak = weak_source_warning(setup.resolved, setup.sources.shares))
    setup.warnings.push_back(*weak);
  return setup;
}

TransportSettings resolve_settings(const Setup& setup, VarianceReduction variance_reduction) {
  try {
    return resolve_settings(setup.problem, variance_reduction);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", setup.name, error.what()));
  }
}

}  // namespace voxgray
