#include "physics/material.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <utility>

#include "physics/element_data.hpp"
#include "physics/table_reader.hpp"

namespace voxgray {
namespace {

const std::vector<std::string_view>& symbols() {
  static const std::vector<std::string_view> decoded = [] {
    std::vector<std::string_view> all;
    for (TableReader reader(TableSection::kSymbols); !reader.at_end();) all.push_back(reader.text());
    return all;
  }();
  return decoded;
}

/// The decimal number that was rounded to this float, so that a density of 0.26 is reported as 0.26.
double shortest_decimal(double stored) {
  std::array<char, 32> digits{};
  const auto written = std::to_chars(digits.begin(), digits.end(), static_cast<float>(stored));
  double value = stored;
  std::from_chars(digits.begin(), written.ptr, value);
  return value;
}

Material read_material(TableReader& reader) {
  Material material;
  material.name = reader.text();
  const auto scalars = reader.numbers();
  const auto rows = reader.numbers();

  double total = 0;
  for (std::size_t i = 0; i < rows.size(); i += 2) {
    material.constituents.push_back({static_cast<int>(rows[i]), shortest_decimal(rows[i + 1])});
    total += material.constituents.back().mass_fraction;
  }
  for (Constituent& constituent : material.constituents) constituent.mass_fraction /= total;

  material.density = shortest_decimal(scalars[0]);
  material.mean_excitation = scalars[1] > 0 ? shortest_decimal(scalars[1]) * kMeVPerEv
                                            : bragg_mean_excitation(material.constituents);
  return material;
}

/// Within a liquid or solid compound, these elements have I-values of their own, and the others 1.13 times
/// that of the pure element (ICRU Report 37, table 5.1).
std::optional<double> own_value_in_compounds(int atomic_number) {
  constexpr std::array<std::pair<int, double>, 6> kValues{
      {{1, 19.2e-6}, {6, 81e-6}, {7, 82e-6}, {8, 106e-6}, {9, 112e-6}, {17, 180e-6}}};
  const auto* entry = std::ranges::find(kValues, atomic_number, &std::pair<int, double>::first);
  return entry == kValues.end() ? std::nullopt : std::optional(entry->second);
}

}  // namespace

std::optional<int> atomic_number(std::string_view symbol) {
  const auto found = std::ranges::find(symbols(), symbol);
  if (found == symbols().end()) return std::nullopt;
  return static_cast<int>(found - symbols().begin()) + 1;
}

std::string_view element_symbol(int atomic_number) {
  return symbols().at(atomic_number - 1);
}

double bragg_mean_excitation(const std::vector<Constituent>& constituents) {
  // Not an element or an alloy.
  const bool compound =
      constituents.size() > 1 && std::ranges::any_of(constituents, [](const Constituent& part) {
        return part.mass_fraction > 0.01 && own_value_in_compounds(part.atomic_number);
      });
  double electrons = 0;
  double weighted_log = 0;
  for (const auto& [z, mass_fraction] : constituents) {
    const Element& atom = element(z);
    const double share = mass_fraction * z / atom.atomic_weight;
    electrons += share;
    weighted_log +=
        share * std::log(compound ? own_value_in_compounds(z).value_or(1.13 * atom.mean_excitation)
                                  : atom.mean_excitation);
  }
  return std::exp(weighted_log / electrons);
}

const std::vector<Material>& builtin_materials() {
  static const std::vector<Material> library = [] {
    std::vector<Material> all;
    for (TableReader reader(TableSection::kMaterials); !reader.at_end();)
      all.push_back(read_material(reader));
    return all;
  }();
  return library;
}

}  // namespace voxgray
