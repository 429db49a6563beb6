#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Materials: what they are made of, their mean excitation energy (I-value), and the built-in ones.
namespace voxgray {

struct Constituent {
  int atomic_number = 0;
  double mass_fraction = 0;

  bool operator==(const Constituent&) const = default;
};

struct Material {
  std::string name;
  double density = 0;                     // g/cm³
  double mean_excitation = 0;             // MeV
  std::vector<Constituent> constituents;  // the fractions sum to one

  bool operator==(const Material&) const = default;
};

inline constexpr int kMaxAtomicNumber = 98;

/// "Fe" gives 26. Letter case matters.
std::optional<int> atomic_number(std::string_view symbol);
std::string_view element_symbol(int atomic_number);

/// The state of a material's atoms, on which their I-values depend.
enum class Binding : std::uint8_t {
  kElemental,  // an element or an alloy
  kGas,        // a compound or a mixture of gases
  kCondensed,  // a liquid or solid compound
};

/// `density` is the material's own, in g/cm³.
Binding binding_of(const std::vector<Constituent>& constituents, double density);

/// Bragg's additivity rule, for a material whose own I-value is not known: ln I is the mean of the elements'
/// ln I, weighted by their electrons. It neglects chemical binding but for what `binding` says.
double bragg_mean_excitation(const std::vector<Constituent>& constituents, Binding binding);

/// The same for a liquid or a solid.
double bragg_mean_excitation(const std::vector<Constituent>& constituents);

/// The built-in library, with lower-case names such as "water" and "cortical_bone".
const std::vector<Material>& builtin_materials();
/// One that is known to be in it.
const Material& builtin_material(std::string_view name);

}  // namespace voxgray
