#include "results/checkpoint/packed_description.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "core/errors.hpp"
#include "formats/text/json_node.hpp"
#include "formats/text/json_text.hpp"
#include "results/checkpoint/packed_array.hpp"
#include "results/checkpoint/patient_words.hpp"
#include "results/radiobiology/packed_effect_model.hpp"
#include "results/report/packed_figures.hpp"
#include "setup/case/names.hpp"

namespace voxgray {
namespace {

// Wider than any input allows: they keep arithmetic finite, and leave the judging of values to the input.
constexpr Range kPositive{1e-30, 1e30};
constexpr Range kAnyNumber{-1e300, 1e300};
constexpr std::size_t kAnyCount = std::numeric_limits<std::size_t>::max();

/// The members of TransportSettings that are plain numbers, with their keys.
constexpr std::array<std::pair<const char*, double TransportSettings::*>, 7> kNumericSettings{{
    {"electron_cutoff_MeV", &TransportSettings::electron_cutoff},
    {"interface_electron_cutoff_MeV", &TransportSettings::interface_electron_cutoff},
    {"gas_electron_cutoff_MeV", &TransportSettings::gas_electron_cutoff},
    {"rejection_energy_MeV", &TransportSettings::rejection_energy},
    {"photon_cutoff_MeV", &TransportSettings::photon_cutoff},
    {"step_scattering", &TransportSettings::step_scattering},
    {"step_mass_g_cm2", &TransportSettings::step_mass},
}};

Json pack_settings(const TransportSettings& settings) {
  Json json{{"density_effect", name_of(kDensityEffectNames, settings.density_effect)},
            {"photon_splitting", settings.photon_splitting},
            {"track_length_estimator", settings.track_length_estimator},
            {"photon_roulette", settings.photon_roulette}};
  if (settings.sealed_kerma) json["sealed_kerma"] = true;
  for (const auto& [key, member] : kNumericSettings) json[key] = settings.*member;
  return json;
}

TransportSettings unpack_settings(const JsonNode& node) {
  TransportSettings settings;
  settings.density_effect = static_cast<DensityEffect>(node["density_effect"].choice(kDensityEffectNames));
  settings.photon_splitting = static_cast<int>(node["photon_splitting"].whole_number(1, INT32_MAX));
  settings.track_length_estimator = node["track_length_estimator"].flag();
  settings.photon_roulette = static_cast<int>(node["photon_roulette"].optional_number({1, 1000}).value_or(1));
  settings.sealed_kerma = node["sealed_kerma"].present() && node["sealed_kerma"].flag();
  for (const auto& [key, member] : kNumericSettings) settings.*member = node[key].number(kAnyNumber);
  return settings;
}

/// The arrays of a description, taken in the order in which they were packed.
struct PackedArrays {
  std::span<const std::string> sections;  // those that are left
  std::string checkpoint_name;

  void require(bool condition, std::string_view cause) const {
    if (!condition)
      throw InputError(fmt::format("{}: the checkpoint is damaged: {}", checkpoint_name, cause));
  }

  template <class Number>
  std::vector<Number> take(std::size_t size) {
    std::optional<std::vector<Number>> values = unpack_array<Number>(sections, size);
    require(values.has_value(), "an array of its description is of the wrong size");
    return std::move(*values);
  }
};

Json pack_phantom(const Phantom& phantom, std::vector<std::string>& sections) {
  std::vector<std::int32_t> materials;
  std::vector<double> densities;
  for (const Fill& fill : phantom.fills) {
    materials.push_back(fill.material);
    densities.push_back(fill.density);
  }
  pack_array(materials, sections);
  pack_array(densities, sections);
  pack_array(phantom.voxels, sections);
  return {{"size", list(phantom.grid.size)},
          {"spacing_mm", list(phantom.grid.spacing)},
          {"origin_mm", list(phantom.grid.origin)},
          {"fills", phantom.fills.size()}};
}

Phantom unpack_phantom(const JsonNode& node, std::size_t tally_entries, PackedArrays& arrays) {
  Phantom phantom;
  phantom.grid = {vector_cast<int>(node["size"].vector({1, Phantom::kMaxSide})),
                  node["spacing_mm"].vector(kPositive), node["origin_mm"].vector({-1e30, 1e30})};
  arrays.require(phantom.grid.voxel_count() <= std::min(tally_entries, Phantom::kMaxVoxels),
                 "its phantom is larger than its tally");
  const std::size_t fills = node["fills"].whole_number(1, Phantom::kMaxFills);
  const std::vector<std::int32_t> materials = arrays.take<std::int32_t>(fills);
  const std::vector<double> densities = arrays.take<double>(fills);
  for (std::size_t i = 0; i < fills; ++i) {
    // Each material fills a voxel, so there are no more of them than fills.
    arrays.require(materials[i] >= 0 && std::cmp_less(materials[i], fills), "a material is out of range");
    arrays.require(densities[i] >= kPositive.min && densities[i] <= kPositive.max,
                   "a density is out of range");
    phantom.fills.push_back({materials[i], densities[i]});
  }
  phantom.voxels = arrays.take<std::uint16_t>(phantom.grid.voxel_count());
  arrays.require(std::ranges::max(phantom.voxels) < fills, "a voxel holds nothing known");
  return phantom;
}

Json pack_structure(const Structure& structure, const StructureContent& content,
                    std::vector<std::string>& sections) {
  std::vector<std::uint32_t> steps(structure.voxels.size());
  std::adjacent_difference(structure.voxels.begin(), structure.voxels.end(), steps.begin());
  pack_array(steps, sections);
  pack_array(structure.fractions, sections);
  Json json{{"name", structure.name},
            {"voxels", structure.voxels.size()},
            {"outside_mm3", structure.outside_volume},
            {"mass_g", content.mass}};
  if (content.activity) json["activity"] = *content.activity;
  if (content.fit_uncertainty) json["fit_uncertainty"] = *content.fit_uncertainty;
  return json;
}

Structure unpack_structure(const JsonNode& node, const Grid& grid, PackedArrays& arrays) {
  const std::size_t size = node["voxels"].whole_number(0, grid.voxel_count());
  Structure structure{node["name"].text(), arrays.take<std::uint32_t>(size), arrays.take<float>(size),
                      node["outside_mm3"].number({0, kAnyNumber.max})};
  std::vector<std::uint32_t>& voxels = structure.voxels;
  std::partial_sum(voxels.begin(), voxels.end(), voxels.begin());
  const bool ascending = std::ranges::adjacent_find(voxels, std::greater_equal()) == voxels.end();
  arrays.require(ascending && (voxels.empty() || voxels.back() < grid.voxel_count()),
                 "a structure's voxels are not those of its phantom");
  arrays.require(std::ranges::all_of(structure.fractions, [](float part) { return part > 0 && part <= 1; }),
                 "a structure's part of a voxel is out of range");
  return structure;
}

void pack_parts(const Description& description, Json& json, std::vector<std::string>& sections) {
  if (!description.has_parts) return;
  json["parts"] = Json::object();
  if (!description.alpha_dose) return;
  json["parts"]["alpha_energy_MeV"] = description.alpha_energy;
  pack_array(*description.alpha_dose, sections);
}

void unpack_parts(const JsonNode& node, PackedArrays& arrays, Description& description) {
  description.has_parts = node.present();
  if (!node.present() || !node["alpha_energy_MeV"].present()) return;
  description.alpha_energy = node["alpha_energy_MeV"].number({0, kPositive.max});
  std::vector<float> dose = arrays.take<float>(description.phantom->voxels.size());
  arrays.require(std::ranges::all_of(dose, [](float value) { return value >= 0 && value <= kPositive.max; }),
                 "a dose from alphas is out of range");
  description.alpha_dose = std::make_shared<const std::vector<float>>(std::move(dose));
}

void pack_displaced(std::span<const TissueShare> displaced, Json& json, std::vector<std::string>& sections) {
  if (displaced.empty()) return;
  std::vector<std::uint32_t> voxels;
  std::vector<float> shares;
  for (const auto [voxel, share] : displaced) {
    voxels.push_back(voxel);
    shares.push_back(share);
  }
  json["displaced_voxels"] = displaced.size();
  pack_array(voxels, sections);
  pack_array(shares, sections);
}

std::vector<TissueShare> unpack_displaced(const JsonNode& count, const Grid& grid, PackedArrays& arrays) {
  if (!count.present()) return {};
  const std::size_t size = count.whole_number(1, grid.voxel_count());
  const std::vector<std::uint32_t> voxels = arrays.take<std::uint32_t>(size);
  std::vector<TissueShare> displaced;
  for (const float share : arrays.take<float>(size)) {
    const std::uint32_t voxel = voxels[displaced.size()];
    const bool ascends = displaced.empty() || voxel > displaced.back().voxel;
    arrays.require(ascends && voxel < grid.voxel_count() && share >= 0 && share <= 1,
                   "a voxel's share of tissue is out of range");
    displaced.push_back({voxel, share});
  }
  return displaced;
}

/// Takes the patient's words out of each text at or below `json`, or with `names_only` out of each "name".
/// The record's other texts are this program's own words, and UIDs, which other commands compare.
void remove_patient(const PatientWords& words, Json& json, bool names_only) {
  if (json.is_string() && !names_only) json = words.removed_from(json.get_ref<const std::string&>());
  if (!json.is_structured()) return;
  for (const auto& item : json.items())
    remove_patient(words, item.value(), names_only && item.key() != "name");
}

Json pack_texts(const Description& description) {
  const PatientWords words(description.references.context, description.input);
  Json texts{{"warnings", description.warnings},
             {"report_warnings", description.report.warnings},
             {"report_sources", Json::array()}};
  for (const auto& [label, text] : description.report.sources)
    texts["report_sources"].push_back(Json::array({label, text}));
  remove_patient(words, texts, /*names_only=*/false);
  Json record = parse_json(description.record);
  remove_patient(words, record, /*names_only=*/true);
  texts["record"] = compact_text(record);  // as text, since a JsonNode does not keep the order of keys
  texts["quantity"] = description.quantity_text;
  texts["report_quantity"] = description.report.quantity;
  return texts;
}

void pack_report_figures(const Description& description, Json& json, std::vector<std::string>& sections) {
  const Figures& figures = description.report.figures;
  if (figures.overlays.empty() && figures.curves.empty()) return;
  PackedFigures packed = pack_figures(figures);
  remove_patient(PatientWords(description.references.context, description.input), packed.json,
                 /*names_only=*/false);
  json["figures"] = std::move(packed.json);
  json["figure_pixels"] = packed.pixels.size();
  pack_array(packed.pixels, sections);
}

/// JSON that the writers of results can parse and add keys to.
std::string checked_object(const std::string& text, const std::string& name) {
  static_cast<void>(JsonNode::parse(text, name).keys());  // refuses bad syntax, deep nesting and other types
  return record_text(parse_json(text));
}

void unpack_texts(const JsonNode& node, Description& description) {
  for (const JsonNode& warning : node["warnings"].items(0, kAnyCount, "warnings"))
    description.warnings.push_back(warning.text());
  for (const JsonNode& warning : node["report_warnings"].items(0, kAnyCount, "warnings"))
    description.report.warnings.push_back(warning.text());
  for (const JsonNode& row : node["report_sources"].items(0, kAnyCount, "rows")) {
    const std::vector<JsonNode> parts = row.items(2, 2, "texts");
    description.report.sources.emplace_back(parts[0].text(), parts[1].text());
  }
  description.record = checked_object(node["record"].text(), description.name);
  description.quantity_text = node["quantity"].text();
  description.report.quantity = node["report_quantity"].text();
}

Json pack_references(const Description& description) {
  const DoseReferences& references = description.references;
  const bool has_identity =
      description.lacks_identity || references.context != DicomContext{} || !references.plan.empty();
  Json json{{"quantity", references.quantity},
            {"uncommissioned", references.uncommissioned},
            {"has_identity", has_identity}};
  if (!references.medium.empty()) json["medium"] = references.medium;
  return json;
}

}  // namespace

std::vector<std::string> pack_description(const Description& description) {
  std::vector<std::string> sections(1);
  Json json{{"dose_to", name_of(kDoseQuantityNames, description.quantity)},
            {"dose_unit", description.unit_name()},
            {"settings", pack_settings(description.settings)},
            {"max_history_energy_MeV", description.max_history_energy},
            {"replays_particles", description.replays_particles},
            {"texts", pack_texts(description)},
            {"rtdose", pack_references(description)}};
  if (description.source_particles) json["source_particles"] = *description.source_particles;
  json["phantom"] = pack_phantom(*description.phantom, sections);
  json["structures"] = Json::array();
  for (std::size_t i = 0; i < description.structures->size(); ++i)
    json["structures"].push_back(
        pack_structure((*description.structures)[i], description.contents[i], sections));
  pack_parts(description, json, sections);
  pack_displaced(description.displaced, json, sections);
  pack_report_figures(description, json, sections);
  if (description.effect_model) json["radiobiology"] = pack_effect_model(*description.effect_model);
  sections.front() = record_text(json);
  return sections;
}

Description unpack_description(std::span<const std::string> sections, const std::string& input,
                               const std::string& name, std::size_t tally_entries) {
  const JsonNode root = JsonNode::parse(sections.front(), name);
  Description description;
  description.name = name;
  description.input = checked_object(input, name);
  description.quantity = static_cast<DoseQuantity>(root["dose_to"].choice(kDoseQuantityNames));
  description.unit = static_cast<DoseUnit>(root["dose_unit"].choice(kDoseUnitNames));
  description.source_particles = root["source_particles"].optional_number({0, kAnyNumber.max});
  description.settings = unpack_settings(root["settings"]);
  description.max_history_energy = root["max_history_energy_MeV"].number(kPositive);
  description.replays_particles = root["replays_particles"].flag();
  unpack_texts(root["texts"], description);
  description.references.quantity = root["rtdose"]["quantity"].text();
  description.references.uncommissioned = root["rtdose"]["uncommissioned"].flag();
  if (const JsonNode medium = root["rtdose"]["medium"]; medium.present())
    description.references.medium = medium.is("WATER") ? "WATER" : "IMAGE";
  description.lacks_identity = root["rtdose"]["has_identity"].flag();

  PackedArrays arrays{sections.subspan(1), name};
  description.phantom =
      std::make_shared<const Phantom>(unpack_phantom(root["phantom"], tally_entries, arrays));
  std::vector<Structure> structures;
  for (const JsonNode& node : root["structures"].items(0, Structure::kMaxCount, "structures")) {
    structures.push_back(unpack_structure(node, description.phantom->grid, arrays));
    description.contents.push_back({node["mass_g"].number(kAnyNumber),
                                    node["activity"].optional_number(kAnyNumber),
                                    node["fit_uncertainty"].optional_number({0, kAnyNumber.max})});
  }
  description.structures = std::make_shared<const std::vector<Structure>>(std::move(structures));
  unpack_parts(root["parts"], arrays, description);
  description.displaced = unpack_displaced(root["displaced_voxels"], description.phantom->grid, arrays);
  if (const JsonNode figures = root["figures"]; figures.present()) {
    const std::size_t pixels = root["figure_pixels"].whole_number(0, UINT32_MAX);
    description.report.figures = unpack_figures(figures, arrays.take<std::uint8_t>(pixels));
  }
  if (const JsonNode model = root["radiobiology"]; model.present())
    description.effect_model =
        std::make_shared<const EffectModel>(unpack_effect_model(model, description.structures->size()));
  arrays.require(arrays.sections.empty(), "there is more after its description");
  return description;
}

}  // namespace voxgray
