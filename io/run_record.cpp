#include "io/run_record.hpp"

#include <nlohmann/json.hpp>
#include <variant>

#include "io/input_names.hpp"

namespace voxgray {
namespace {

using Json = nlohmann::ordered_json;

template <class T>
Json list(Vector3<T> vector) {
  return {vector.x, vector.y, vector.z};
}

void add_geometry(Json& json, const Box& box) {
  json.update({{"min_mm", list(box.min)}, {"max_mm", list(box.max)}});
}

void add_geometry(Json& json, const Sphere& sphere) {
  json.update({{"centre_mm", list(sphere.centre)}, {"radius_mm", sphere.radius}});
}

void add_geometry(Json& json, const Cylinder& cylinder) {
  json.update(
      {{"start_mm", list(cylinder.start)}, {"end_mm", list(cylinder.end)}, {"radius_mm", cylinder.radius}});
}

void add_geometry(Json& json, const Beam& beam) {
  json.update(
      {{"position_mm", list(beam.position)}, {"direction", list(beam.direction)}, {"field_mm", beam.field}});
  if (beam.field_distance) json["field_distance_mm"] = *beam.field_distance;
}

void add_geometry(Json& json, const BoxEmitter& box) {
  add_geometry(json, Box{box.min, box.max});
}

void add_geometry(Json& json, const PointEmitter& point) {
  json["position_mm"] = list(point.position);
}

Json phantom_json(const PhantomRecipe& recipe) {
  const auto add_fill = [&](Json& json, Fill fill) {
    json["material"] = recipe.materials[static_cast<std::size_t>(fill.material)].name;
    json["density_g_cm3"] = fill.density;
  };
  const Grid& grid = recipe.grid;
  Json phantom{
      {"size", list(grid.size)}, {"spacing_mm", list(grid.spacing)}, {"origin_mm", list(grid.origin)}};
  add_fill(phantom, recipe.background);
  Json& shapes = phantom["shapes"] = Json::array();
  for (const Shape& shape : recipe.shapes) {
    Json& json = shapes.emplace_back();
    json["type"] = name_of(kShapeTypeNames, shape.solid.index());
    std::visit([&](const auto& solid) { add_geometry(json, solid); }, shape.solid);
    add_fill(json, shape.fill);
  }
  return phantom;
}

Json material_json(const Material& material) {
  Json fractions;
  for (const auto& [atomic_number, fraction] : material.constituents) {
    fractions[std::string(element_symbol(atomic_number))] = fraction;
  }
  return {{"density_g_cm3", material.density},
          {"mean_excitation_eV", material.mean_excitation * kElectronvoltsPerMeV},
          {"mass_fractions", fractions}};
}

Json source_json(const Source& source) {
  Json json{{"type", name_of(kSourceTypeNames, source.shape.index())},
            {"particle", name_of(kParticleNames, source.particle)}};
  const auto& [edges, weights] = source.spectrum;
  if (edges.front() == edges.back()) {
    json["energy_MeV"] = edges.front();
  } else {
    json["spectrum"] = {{"edges_MeV", edges}, {"weights", weights}};
  }
  std::visit([&](const auto& shape) { add_geometry(json, shape); }, source.shape);
  json["weight"] = source.weight;
  return json;
}

/// Defaults stay unset: they vary within the phantom, which one value in the input cannot say.
Json transport_json(const TransportOptions& options) {
  Json json;
  if (options.electron_cutoff) json["electron_cutoff_MeV"] = *options.electron_cutoff;
  if (options.photon_cutoff) json["photon_cutoff_MeV"] = *options.photon_cutoff;
  if (options.step_scattering) json["step_scattering"] = *options.step_scattering;
  if (options.step_mass) json["step_mass_g_cm2"] = *options.step_mass;
  json["density_effect"] = name_of(kDensityEffectNames, options.density_effect);
  return json;
}

Json input_json(const Input& input) {
  Json json;
  json["phantom"] = phantom_json(input.recipe);
  for (const Material& material : input.recipe.materials)
    json["materials"][material.name] = material_json(material);
  for (const Source& source : input.problem.sources) json["sources"].push_back(source_json(source));
  json["transport"] = transport_json(input.problem.transport);
  json["histories"] = input.problem.histories;
  json["seed"] = input.problem.seed;
  return json;
}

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

std::string text_of(const Json& json) {
  // A file's name in a warning need not be UTF-8, and must not cost the result.
  return json.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string resolved_input_text(const Input& input) {
  return text_of(input_json(input));
}

std::string run_record_text(const Input& input, const RunResult& result, const RunDetails& details) {
  const EnergyBalance& energy = result.energy;
  Json json;
  json["format_version"] = kRunRecordVersion;
  json["voxgray_version"] = VOXGRAY_VERSION;
  json["histories"] = input.problem.histories;
  json["seed"] = input.problem.seed;
  json["backend"] = result.device.backend;
  json["device"] = result.device.name;
  json["dose_unit"] = kDoseUnit;
  json["formats"] = details.formats;
  json["seconds"] = {{"setup", details.setup_seconds},
                     {"transport", result.transport_seconds},
                     {"output", details.output_seconds}};
  json["energy_MeV"] = {
      {"emitted", energy.emitted}, {"deposited", energy.deposited}, {"escaped", energy.escaped}};
  json["summary"] = summary_json(details.summary);
  json["settings"] = settings_json(result.settings, details.variance_reduction);
  json["warnings"] = input.warnings;
  json["input"] = input_json(input);
  return text_of(json);
}

}  // namespace voxgray
