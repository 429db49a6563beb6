#include "results/description/description.hpp"

#include <fmt/format.h>

#include "core/version.hpp"
#include "engine/sources/traits.hpp"
#include "input/case_json.hpp"
#include "results/description/setup_record.hpp"
#include "results/report/packed_figures.hpp"
#include "results/report/redactor.hpp"
#include "results/sources/dose_references.hpp"
#include "results/sources/kinetics_account.hpp"
#include "results/sources/sources.hpp"
#include "setup/case/names.hpp"

namespace voxgray {
namespace {

std::vector<StructureContent> structure_contents(const Setup& setup) {
  std::vector<StructureContent> contents;
  for (const double mass : setup.patient->structure_masses) contents.push_back({mass, std::nullopt});
  const std::vector<double>& activities = setup.sources.structure_activities;  // empty without a nuclide
  for (std::size_t i = 0; i < activities.size(); ++i) {
    contents[i].activity = activities[i];
    contents[i].fit_uncertainty = fit_uncertainty(setup.sources, i);
  }
  return contents;
}

RedactedText redacted_text(const Description& description, const SourceFindings& sources) {
  Redactor redactor;
  redactor.add_path(description.name);
  redactor.add_inputs();
  redactor.add_paths_in(description.input);
  redactor.add_patient(description.references.context);
  RedactedText text{redactor.text(description.quantity_text), source_rows(sources), description.warnings,
                    redacted(source_figures(sources), redactor)};
  for (auto& [label, row] : text.sources) row = redactor.text(row);
  for (std::string& warning : text.warnings) warning = redactor.text(warning);
  return text;
}

}  // namespace

std::string Description::unit_name() const {
  return std::string(name_of(kDoseUnitNames, unit));
}

std::string Description::quantity_name() const {
  return fmt::format("dose to {}", name_of(kDoseQuantityNames, quantity));
}

std::vector<DosePart> Description::parts() const {
  std::vector<DosePart> parts;
  if (alpha_dose) parts.push_back(DosePart::kAlpha);
  if (has_parts) parts.insert(parts.end(), kTransportedParts.begin(), kTransportedParts.end());
  return parts;
}

Description describe(const Setup& setup, const TransportSettings& settings,
                     VarianceReduction variance_reduction) {
  const Problem& problem = setup.problem;
  Description description;
  description.name = setup.name;
  description.version = program_version();

  description.phantom = problem.phantom;
  description.structures = setup.patient->structures;
  description.displaced = setup.patient->displaced;
  description.contents = structure_contents(setup);
  description.quantity = problem.dose_quantity;
  description.unit = setup.sources.unit;
  description.source_particles = setup.sources.source_particles;
  description.has_parts = problem.has_parts();
  description.alpha_dose = problem.alpha_dose;
  description.alpha_energy = mean_alpha_energy(problem.sources);
  description.effect_model = setup.effect_model;

  description.settings = settings;
  description.variance_reduction = variance_reduction;
  description.max_history_energy = max_history_energy(problem.sources);
  description.replays_particles = history_limit(problem.sources).has_value();

  description.input = record_text(case_json(setup.resolved));
  description.record = setup_record_text(setup, description);
  description.quantity_text = quantity_text(setup.sources, description.quantity_name());
  description.warnings = setup.warnings;
  description.references =
      dose_references(setup.sources, setup.patient->findings.dicom, description.quantity_name());
  description.report = redacted_text(description, setup.sources);
  return description;
}

std::string input_text(const Description& description, const RunState& state) {
  Json input = parse_json(description.input);
  input["histories"] = state.tally.histories;
  input["seed"] = state.streams.front().seed;
  return record_text(input);
}

}  // namespace voxgray
