#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/constants.hpp"
#include "physics/charged_tables.hpp"
#include "physics/element_data.hpp"
#include "physics/material.hpp"
#include "physics/photon_tables.hpp"

namespace voxgray::test {

inline constexpr double kMass = kElectronMass;

inline const Material& builtin(std::string_view name) {
  const auto found = std::ranges::find(builtin_materials(), name, &Material::name);
  if (found == builtin_materials().end()) throw std::invalid_argument(std::string(name));
  return *found;
}

/// Adds up a quantity over the atoms in a gram.
inline double per_gram(const Material& material, const auto& per_atom) {
  double sum = 0;
  for (const auto& [z, fraction] : material.constituents) {
    sum += fraction * kAvogadro / element(z).atomic_weight * per_atom(element(z));
  }
  return sum;
}

/// v/c from the kinetic energy.
inline double speed(double energy) {
  return std::sqrt(energy * (energy + 2 * kMass)) / (energy + kMass);
}

/// The material under test comes second in the tables, so that a wrong offset shows.
inline constexpr int kUnderTest = 1;

inline PhotonTables photon_tables(const Material& material, double cutoff = kMinEnergy) {
  const Material materials[] = {builtin("iron"), material};
  return {materials, cutoff, kMaxEnergy};
}

struct Thresholds {
  double electron = 0.01, photon = 0.001;
};

inline constexpr int kStepLevels = 3;

inline ChargedTables charged_tables(const Material& material, Thresholds thresholds = {}) {
  const Material materials[] = {builtin("iron"), material};
  const Medium media[] = {{0, materials[0].density, 0.2},
                          {kUnderTest, material.density, thresholds.electron}};
  return {materials, media, StepLimits{0.15, 0.25, kStepLevels}, thresholds.photon, kMaxEnergy};
}

}  // namespace voxgray::test
