#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace voxgray {

struct Constituent {
  int atomic_number = 0;
  double mass_fraction = 0;
};

struct Material {
  std::string name;
  double density = 0;                     // g/cm³
  double mean_excitation = 0;             // MeV
  std::vector<Constituent> constituents;  // the fractions sum to one
};

inline constexpr int kMaxAtomicNumber = 98;

/// "Fe" gives 26. Letter case matters.
std::optional<int> atomic_number(std::string_view symbol);
std::string_view element_symbol(int atomic_number);

/// Bragg's additivity rule with the elements' I-values in condensed compounds, for materials whose own is not
/// known.
double bragg_mean_excitation(const std::vector<Constituent>& constituents);

/// The built-in library, with lower-case names such as "water" and "cortical_bone".
const std::vector<Material>& builtin_materials();

}  // namespace voxgray
