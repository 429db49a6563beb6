#include "results/description/prepared_record.hpp"

#include "core/version.hpp"
#include "setup/case/names.hpp"

namespace voxgray {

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
          {"track_length_estimator", settings.track_length_estimator},
          {"photon_roulette", settings.photon_roulette},
          {"sealed_kerma", settings.sealed_kerma}};
}

Json prepared_record(int format_version, const Description& description, const DeviceInfo& device) {
  Json json{{"format_version", format_version},
            {"voxgray_version", program_version()},
            {"backend", device.backend},
            {"device", device.name},
            {"settings", settings_json(description.settings, description.variance_reduction)}};
  json.update(parse_json(description.record));
  json["warnings"] = description.warnings;
  json["input"] = parse_json(description.input);
  return json;
}

}  // namespace voxgray
