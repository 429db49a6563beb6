#include "io/run_record.hpp"

#include "io/input_names.hpp"
#include "io/record_json.hpp"

namespace voxgray {
namespace {

Json settings_json(const TransportSettings& settings, VarianceReduction variance_reduction) {
  return {{"electron_cutoff_MeV", settings.electron_cutoff},
          {"interface_electron_cutoff_MeV", settings.interface_electron_cutoff},
          {"gas_electron_cutoff_MeV", settings.gas_electron_cutoff},
          {"photon_cutoff_MeV", settings.photon_cutoff},
          {"step_scattering", settings.step_scattering},
          {"step_mass_g_cm2", settings.step_mass},
          {"density_effect", name_of(kDensityEffectNames, settings.density_effect)},
          {"variance_reduction", name_of(kVarianceReductionNames, variance_reduction)},
          {"photon_splitting", settings.photon_splitting},
          {"track_length_estimator", settings.track_length_estimator}};
}

Json summary_json(const std::optional<DoseSummary>& summary) {
  if (!summary) return nullptr;
  return {{"maximum_dose", summary->maximum},
          {"maximum_position_mm", list(summary->position)},
          {"mean_uncertainty", summary->mean_uncertainty}};
}

}  // namespace

std::string run_record_text(const Input& input, const RunResult& result, const RunDetails& details) {
  const EnergyBalance& energy = result.energy;
  Json json;
  json["format_version"] = kRunRecordVersion;
  json["voxgray_version"] = VOXGRAY_VERSION;
  json["histories"] = input.problem.histories;
  json["seed"] = input.problem.seed;
  json["backend"] = result.device.backend;
  json["device"] = result.device.name;
  json["formats"] = details.formats;
  json["seconds"] = {{"setup", details.setup_seconds},
                     {"transport", result.transport_seconds},
                     {"output", details.output_seconds}};
  json["energy_MeV"] = {
      {"emitted", energy.emitted}, {"deposited", energy.deposited}, {"escaped", energy.escaped}};
  json["summary"] = summary_json(details.summary);
  json["settings"] = settings_json(result.settings, details.variance_reduction);
  json.update(input_record(input));
  return record_text(json);
}

}  // namespace voxgray
