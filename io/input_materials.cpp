#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "io/input_names.hpp"
#include "io/input_sections.hpp"
#include "io/suggestion.hpp"

namespace voxgray {
namespace {

constexpr Range kMeanExcitationRange{10, 1200};  // eV
constexpr double kFractionSumTolerance = 0.005;  // what a table rounded to 0.1 % can be off by
constexpr std::size_t kMaxNameBytes = 100;

int read_element(const JsonNode& fraction, std::string_view symbol) {
  if (const auto found = atomic_number(symbol)) return *found;
  JsonNode::Names symbols;
  for (int z = 1; z <= kMaxAtomicNumber; ++z) symbols.push_back(element_symbol(z));
  throw InputError(fmt::format("{} is not an element; expected a symbol from \"{}\" to \"{}\"{}",
                               fraction.where(), symbols.front(), symbols.back(), suggest(symbols, symbol)));
}

/// One order, so that a material gives the same bits however it was written down.
void sort_by_atomic_number(std::vector<Constituent>& constituents) {
  std::ranges::sort(constituents, {}, &Constituent::atomic_number);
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
  sort_by_atomic_number(constituents);
  return constituents;
}

Material read_material(const JsonNode& node, const std::string& name) {
  const auto is_control = [](unsigned char letter) { return letter < ' ' || letter == 0x7F; };
  if (name.empty() || name.size() > kMaxNameBytes || std::ranges::any_of(name, is_control)) {
    throw InputError(fmt::format("{} is not a usable name; expected 1 to {} bytes without control characters",
                                 node.where(), kMaxNameBytes));
  }
  node.allow_keys({"density_g_cm3", "mean_excitation_eV", "mass_fractions"});
  Material material{name, node["density_g_cm3"].number(kDensityRange), 0,
                    read_constituents(node["mass_fractions"])};
  const auto excitation = node["mean_excitation_eV"].optional_number(kMeanExcitationRange);
  material.mean_excitation =
      excitation ? *excitation / kElectronvoltsPerMeV : bragg_mean_excitation(material.constituents);
  return material;
}

}  // namespace

std::vector<Material> read_materials(const JsonNode& node) {
  if (!node.present()) return {};
  const std::vector<std::string> names = node.keys();
  if (names.size() > kMaxMaterials)
    node.fail(fmt::format("at most {} materials, not {}", kMaxMaterials, names.size()));
  std::vector<Material> materials;
  materials.reserve(names.size());
  for (const std::string& name : names) materials.push_back(read_material(node[name], name));
  return materials;
}

Material find_material(const JsonNode& name, const std::vector<Material>& own) {
  JsonNode::Names names;
  std::vector<const Material*> materials;
  for (const std::vector<Material>* list : {&own, &builtin_materials()}) {
    for (const Material& material : *list) {
      if (list != &own && std::ranges::find(names, material.name) != names.end()) continue;
      names.emplace_back(material.name);
      materials.push_back(&material);
    }
  }
  Material material = *materials[name.choice(names)];
  sort_by_atomic_number(material.constituents);
  return material;
}

}  // namespace voxgray
