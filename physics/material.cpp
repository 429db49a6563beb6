#include "physics/material.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>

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
  double electrons = 0;
  double weighted_log = 0;
  for (const auto& [z, mass_fraction] : constituents) {
    const Element& atom = element(z);
    const double share = mass_fraction * z / atom.atomic_weight;
    electrons += share;
    weighted_log += share * std::log(atom.mean_excitation);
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
