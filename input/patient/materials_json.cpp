#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/suggestion.hpp"
#include "geometry/limits.hpp"
#include "input/language/values.hpp"
#include "input/patient/patient_json.hpp"
#include "setup/case/names.hpp"

namespace voxgray {
namespace {

constexpr double kFractionSumTolerance = 0.005;  // what a table rounded to 0.1 % can be off by

int read_element(const JsonNode& fraction, std::string_view symbol) {
  if (const auto found = atomic_number(symbol)) return *found;
  JsonNode::Names symbols;
  for (int z = 1; z <= kMaxAtomicNumber; ++z) symbols.push_back(element_symbol(z));
  throw InputError(fmt::format("{} is not an element; expected a symbol from \"{}\" to \"{}\"{}",
                               fraction.where(), symbols.front(), symbols.back(), suggest(symbols, symbol)));
}

std::vector<Constituent> read_constituents(const JsonNode& node) {
  std::vector<Constituent> constituents;
  double sum = 0;
  for (const std::string& symbol : node.keys()) {
    const Constituent constituent{read_element(node[symbol], symbol), node[symbol].number({0, 1})};
    if (constituent.mass_fraction > 0) constituents.push_back(constituent);
    sum += constituent.mass_fraction;
  }
  if (std::abs(sum - 1) > kFractionSumTolerance) {
    node.fail(fmt::format("fractions that sum to 1 within {}, not to {:g}", kFractionSumTolerance, sum));
  }
  // Fractions that are already normalised, as in a run's record, keep their bits.
  if (std::abs(sum - 1) > 1e-12) {
    for (Constituent& constituent : constituents) constituent.mass_fraction /= sum;
  }
  return constituents;
}

MaterialCase read_material(const JsonNode& node, const std::string& name) {
  if (!is_usable_name(name)) {
    throw InputError(fmt::format("{} is not a usable name; expected 1 to {} bytes without control characters",
                                 node.where(), kMaxNameBytes));
  }
  node.allow_keys({"density_g_cm3", "mean_excitation_eV", "mass_fractions"});
  MaterialCase material{.name = name,
                        .density = node["density_g_cm3"].number(kDensityRange),
                        .constituents = read_constituents(node["mass_fractions"]),
                        .where = node.where()};
  if (const auto electronvolts = node["mean_excitation_eV"].optional_number(kMeanExcitationRange))
    material.mean_excitation = *electronvolts / kElectronvoltsPerMeV;
  return material;
}

Json material_json(const MaterialCase& material) {
  Json json{{"density_g_cm3", material.density}};
  if (material.mean_excitation) json["mean_excitation_eV"] = *material.mean_excitation * kElectronvoltsPerMeV;
  for (const auto& [atomic_number, fraction] : material.constituents)
    json["mass_fractions"][std::string(element_symbol(atomic_number))] = fraction;
  return json;
}

}  // namespace

std::vector<MaterialCase> read_materials(const JsonNode& node) {
  const std::vector<std::string> names = node.keys();
  if (names.size() > kMaxMaterials)
    node.fail(fmt::format("at most {} materials, not {}", kMaxMaterials, names.size()));
  std::vector<MaterialCase> materials;
  materials.reserve(names.size());
  for (const std::string& name : names) materials.push_back(read_material(node[name], name));
  return materials;
}

Json materials_json(const std::vector<MaterialCase>& materials) {
  Json json = Json::object();
  for (const MaterialCase& material : materials) json[material.name] = material_json(material);
  return json;
}

Material read_part_material(const JsonNode& part, const std::vector<MaterialCase>& own) {
  const FillCase fill = read_fill(part);
  std::vector<Material> known;
  for (const MaterialCase& material : own)
    known.push_back({material.name, material.density, 0, material.constituents});
  for (const Material& material : builtin_materials())
    known.push_back({material.name, material.density, 0, material.constituents});
  const auto found = std::ranges::find(known, fill.material.value().text, &Material::name);
  if (found == known.end()) {
    JsonNode::Names names;
    for (const Material& material : known) names.push_back(material.name);
    part["material"].fail("one that the `materials` beside it define, or " +
                          list_choices(names, fill.material.value().text));
  }
  // Its name is left out, and its elements are in order, so that equal matter is equal however it was
  // written.
  Material material{{}, fill.density.value_or(found->density), 0, found->constituents};
  std::ranges::sort(material.constituents, {}, &Constituent::atomic_number);
  return material;
}

Json part_material_json(const Material& material) {
  return material_json({.name = {}, .density = material.density, .constituents = material.constituents});
}

Name read_material_name(const JsonNode& node) {
  if (!node.is_text()) node.fail("the name of a material, such as \"water\"");
  return {node.text(), quote(node)};
}

FillCase read_fill(const JsonNode& node) {
  return {read_material_name(node["material"]), node["density_g_cm3"].optional_number(kDensityRange)};
}

void add_fill(Json& json, const FillCase& fill) {
  if (fill.material) json["material"] = fill.material->text;
  if (fill.density) json["density_g_cm3"] = *fill.density;
}

}  // namespace voxgray
