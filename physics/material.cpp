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

/// An element's I-value in a compound: ICRU Report 37, table 5.1, as NIST's ESTAR program lists it. Elements
/// that the table does not name have 1.13 times the I-value of the pure element. A noble gas is bound to
/// nothing.
double bound_mean_excitation(int atomic_number, Binding binding) {
  struct Entry {
    int atomic_number;
    double gas, condensed;  // MeV
  };
  constexpr std::array<Entry, 7> kEntries{{{1, 19.2e-6, 19.2e-6},
                                           {5, 49e-6, 85.9e-6},
                                           {6, 70e-6, 81e-6},
                                           {7, 82e-6, 82e-6},
                                           {8, 97e-6, 106e-6},
                                           {9, 115e-6, 112e-6},
                                           {17, 180e-6, 180e-6}}};
  constexpr std::array kNobleGases{2, 10, 18, 36, 54, 86};
  const double pure = element(atomic_number).mean_excitation;
  if (binding == Binding::kElemental) return pure;
  if (binding == Binding::kGas && std::ranges::count(kNobleGases, atomic_number) > 0) return pure;
  const auto* entry = std::ranges::find(kEntries, atomic_number, &Entry::atomic_number);
  constexpr double kBoundOverPure = 1.13;
  if (entry == kEntries.end()) return kBoundOverPure * pure;
  return binding == Binding::kGas ? entry->gas : entry->condensed;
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

Binding binding_of(const std::vector<Constituent>& constituents, double density) {
  // Xenon has 0.006 g/cm³ at one atmosphere, and foams begin above 0.01.
  constexpr double kDensestGas = 0.01;
  // H, C, N, O, F, P, S, Cl, As, Se, Br, Te and I. An alloy has no more than traces of them.
  constexpr std::array kNonMetals{1, 6, 7, 8, 9, 15, 16, 17, 33, 34, 35, 52, 53};
  constexpr double kTrace = 0.01;  // by mass; a judgement
  if (constituents.size() == 1) return Binding::kElemental;
  if (density <= kDensestGas) return Binding::kGas;
  const bool compound = std::ranges::any_of(constituents, [&](const Constituent& part) {
    return part.mass_fraction > kTrace && std::ranges::count(kNonMetals, part.atomic_number) > 0;
  });
  return compound ? Binding::kCondensed : Binding::kElemental;
}

double bragg_mean_excitation(const std::vector<Constituent>& constituents) {
  return bragg_mean_excitation(constituents, binding_of(constituents, 1));
}

double bragg_mean_excitation(const std::vector<Constituent>& constituents, Binding binding) {
  double electrons = 0;
  double weighted_log = 0;
  for (const auto& [z, mass_fraction] : constituents) {
    const double share = mass_fraction * z / element(z).atomic_weight;
    electrons += share;
    weighted_log += share * std::log(bound_mean_excitation(z, binding));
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

const Material& builtin_material(std::string_view name) {
  return *std::ranges::find(builtin_materials(), name, &Material::name);
}

}  // namespace voxgray
