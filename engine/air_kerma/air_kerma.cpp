#include "engine/air_kerma/air_kerma.hpp"

#include <utility>

#include "engine/sources/emissions.hpp"

namespace voxgray {
namespace {

std::vector<Material> with_air(std::vector<Material> materials) {
  materials.push_back(builtin_material("air"));
  return materials;
}

}  // namespace

TablesWithAir::TablesWithAir(std::vector<Material> materials, double max_energy)
    : air_(static_cast<int>(materials.size())),
      tables_(with_air(std::move(materials)), kMinEnergy, max_energy),
      view_(tables_.view()) {}

double TablesWithAir::kerma(int material, float energy) const {
  constexpr double kGramsPerKilogram = 1000;
  return view_.kerma(material, energy, PhotonGrid::locate(energy)) * kJoulePerMeV * kGramsPerKilogram;
}

double air_kerma(std::span<const Emission> fluence) {
  const TablesWithAir tables({}, most_carried(fluence));
  double sum = 0;
  for (const Emission& bin : in_narrow_bins(fluence))
    sum += bin.yield * tables.air_kerma(static_cast<float>(bin.mean_energy()));
  return sum;
}

}  // namespace voxgray
