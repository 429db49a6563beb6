#include "setup/patient/assigned_fill.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "core/errors.hpp"
#include "geometry/limits.hpp"
#include "physics/element_data.hpp"
#include "setup/case/names.hpp"
#include "setup/patient/schneider.hpp"

namespace voxgray {
namespace {

/// Relative densities. Acrylic, at 1.19, is the densest of the usual phantom plastics, and the built-in
/// calibration's bone ends at 2.7.
constexpr double kDensestLikeWater = 1.2;
constexpr double kLightestMetal = 3;

/// Z/A: moles of electrons in a gram.
double electron_moles_per_gram(const Material& material) {
  double sum = 0;
  for (const auto& [z, fraction] : material.constituents) sum += fraction * z / element(z).atomic_weight;
  return sum;
}

/// The electron density relative to water that the material has at 1 g/cm³.
double electrons_over_water(const Material& material) {
  return electron_moles_per_gram(material) / electron_moles_per_gram(builtin_material("water"));
}

/// Weighted by electrons. Other definitions of an effective atomic number give up to a third more.
double mean_atomic_number(const Material& material) {
  double sum = 0;
  for (const auto& [z, fraction] : material.constituents) sum += fraction * z * z / element(z).atomic_weight;
  return sum / electron_moles_per_gram(material);
}

/// What the properties say of electrons_over_water().
std::optional<double> stated_electrons(const PhysicalProperties& stated) {
  if (stated.z_per_a > 0) return *stated.z_per_a / electron_moles_per_gram(builtin_material("water"));
  if (stated.mass_density > kMaxGasDensity && stated.electron_density)
    return *stated.electron_density / *stated.mass_density;
  return std::nullopt;
}

Material stated_composition(const PhysicalProperties& stated) {
  std::map<int, double> fractions;
  double sum = 0;
  for (const auto& [z, fraction] : stated.composition) {
    fractions[z] += fraction;
    sum += fraction;
  }
  if (std::abs(sum - 1) > 0.01)
    throw InputError(fmt::format("has elements whose fractions sum to {:g}", sum));
  Material material;
  for (const auto& [z, fraction] : fractions) material.constituents.push_back({z, fraction / sum});
  return material;
}

/// "Stainless Steel" is the library's stainless_steel.
const Material* material_by_id(const std::string& id, const MaterialList& materials) {
  if (const Material* material = materials.find(id)) return material;
  std::string name;
  for (const unsigned char letter : id) name += letter == ' ' ? '_' : static_cast<char>(std::tolower(letter));
  return materials.find(name == "aluminum" ? "aluminium" : name);
}

/// For a ROI that has only a density: air, water, or the bone or the metal that is nearest in density.
const Material& material_by_density(const Roi& roi) {
  const PhysicalProperties& stated = roi.properties;
  const double density = stated.mass_density ? *stated.mass_density : *stated.electron_density;
  const Material& water = builtin_material("water");
  if (density <= kMaxGasDensity / 5) return builtin_material("air");  // a couch's foam is denser
  if (density <= kDensestLikeWater || (roi.is_device() && density < kLightestMetal)) return water;

  std::vector<const Material*> candidates;
  if (density < kLightestMetal) {
    for (const Material& tissue : schneider_materials()) {
      if (tissue.name.starts_with("schneider_bone")) candidates.push_back(&tissue);
    }
  } else {
    for (const char* metal : {"titanium", "stainless_steel", "lead", "tantalum", "gold"})
      candidates.push_back(&builtin_material(metal));
  }
  const Material& nearest = **std::ranges::min_element(candidates, {}, [&](const Material* each) {
    const double its = each->density * (stated.mass_density ? 1 : electrons_over_water(*each));
    return std::abs(std::log(its / density));
  });
  // Some planning systems stand dense water in for a metal, and say so by the ratio of the two densities.
  const std::optional<double> electrons = stated_electrons(stated);
  const bool like_water =
      electrons && std::abs(*electrons - 1) < std::abs(*electrons - electrons_over_water(nearest));
  return like_water ? water : nearest;
}

/// Refuses properties that contradict the material by more than planning systems differ in their definitions.
void check_agreement(const PhysicalProperties& stated, const Material& material) {
  const std::string_view what = stated.composition.empty() ? material.name : std::string_view("its elements");
  if (const auto electrons = stated_electrons(stated);
      electrons && std::abs(*electrons / electrons_over_water(material) - 1) > 0.1) {
    throw InputError(
        fmt::format("has {:.3g} times water's electrons in a gram, which does not fit {}", *electrons, what));
  }
  if (stated.composition.empty() && stated.effective_z > 0 &&
      std::abs(std::log(*stated.effective_z / mean_atomic_number(material))) > std::log(1.5)) {
    throw InputError(fmt::format("has no elements, and an EFFECTIVE_Z of {:g}, which does not fit {}",
                                 *stated.effective_z, what));
  }
}

double assigned_density(const PhysicalProperties& stated, const Material& material) {
  double density = material.density;
  if (stated.electron_density) density = *stated.electron_density / electrons_over_water(material);
  if (stated.mass_density) density = *stated.mass_density;
  if (density > kDensityRange.max)
    throw InputError(fmt::format("has a density of {:g} g/cm3, which is more than any matter has", density));
  // Planning systems write 0 for air.
  return density > 0 ? std::max(density, kDensityRange.min) : builtin_material("air").density;
}

}  // namespace

Fill assigned_fill(const Roi& roi, MaterialList& materials) {
  const PhysicalProperties& stated = roi.properties;
  if (!stated.fault.empty())
    throw InputError(fmt::format("has physical properties that cannot be read ({})", stated.fault));
  const Material* by_id = material_by_id(stated.material_id, materials);
  if (!stated.mass_density && !stated.electron_density && (by_id == nullptr || !stated.terms.empty())) {
    throw InputError(
        stated.terms.empty()
            ? fmt::format("is of the material {:?}, which is not known", stated.material_id)
            : fmt::format("has {}, but no mass or electron density", fmt::join(stated.terms, ", ")));
  }
  Material material = !stated.composition.empty() ? stated_composition(stated)
                      : by_id != nullptr          ? *by_id
                                                  : material_by_density(roi);
  check_agreement(stated, material);
  const double density = assigned_density(stated, material);

  if (!stated.composition.empty() || stated.mean_excitation > 0) {
    material.name = fmt::format("material of ROI {}", roi.number);
    material.density = density;
    if (stated.mean_excitation > 0) {
      if (*stated.mean_excitation < kMeanExcitationRange.min ||
          *stated.mean_excitation > kMeanExcitationRange.max)
        throw InputError(fmt::format("has a MEAN_EXCI_ENERGY of {:g} eV", *stated.mean_excitation));
      material.mean_excitation = *stated.mean_excitation / kElectronvoltsPerMeV;
    } else {
      material.mean_excitation =
          bragg_mean_excitation(material.constituents, binding_of(material.constituents, density));
    }
  }
  return {materials.name(material, "has a material that"), density};
}

}  // namespace voxgray
