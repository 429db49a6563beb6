#pragma once

#include <array>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <vector>

#include <G4Box.hh>
#include <G4LogicalVolume.hh>
#include <G4NistManager.hh>
#include <G4PVPlacement.hh>
#include <G4SystemOfUnits.hh>
#include <G4VUserDetectorConstruction.hh>
#include <nlohmann/json.hpp>

#include "bin_tally.hh"

/// The slabs of a voxgray input, in vacuum. With `walls_at_bins` every bin is a volume, so that no step is
/// shared between bins; without, only the slabs are, which is faster when electrons hardly move.
class SlabPhantom : public G4VUserDetectorConstruction {
 public:
  SlabPhantom(const nlohmann::json& input, const BinTally& tally, bool walls_at_bins)
      : phantom_(input.at("phantom")), walls_{tally.edges(0), tally.edges(1), tally.edges(2)} {
    for (const auto& [name, definition] : input.at("materials").items()) define_material(name, definition);
    for (const auto& shape : phantom_.at("shapes")) {
      for (int axis = 0; axis < 2; ++axis) {
        if (shape.at("type") != "box" || shape.at("min_mm")[axis] > walls_[axis].front() ||
            shape.at("max_mm")[axis] < walls_[axis].back()) {
          throw std::runtime_error("every shape must be a slab across the whole phantom");
        }
      }
    }
    if (walls_at_bins) return;
    for (int axis = 0; axis < 2; ++axis) walls_[axis] = {walls_[axis].front(), walls_[axis].back()};
    auto& depths = walls_[2];
    const auto inside_a_slab = [&](double z) { return material_at(z - um) == material_at(z + um); };
    depths.erase(std::remove_if(depths.begin() + 1, depths.end() - 1, inside_a_slab), depths.end() - 1);
  }

  [[nodiscard]] G4Material* material_at(double z) const {
    std::string name = phantom_.at("material");
    for (const auto& shape : phantom_.at("shapes")) {
      if (shape.at("min_mm")[2] < z / mm && z / mm < shape.at("max_mm")[2]) name = shape.at("material");
    }
    return G4Material::GetMaterial(name);
  }

  /// Geant4's stores own the solids, volumes and materials.
  G4VPhysicalVolume* Construct() override {
    auto* vacuum = G4NistManager::Instance()->FindOrBuildMaterial("G4_Galactic");
    auto* world = new G4LogicalVolume(new G4Box("world", m, m, m), vacuum, "world");
    const auto& [x, y, z] = walls_;
    for (std::size_t k = 1; k < z.size(); ++k) {
      for (std::size_t j = 1; j < y.size(); ++j) {
        for (std::size_t i = 1; i < x.size(); ++i) {
          const G4ThreeVector low(x[i - 1], y[j - 1], z[k - 1]);
          const G4ThreeVector half = (G4ThreeVector(x[i], y[j], z[k]) - low) / 2;
          auto* box = new G4LogicalVolume(new G4Box("box", half.x(), half.y(), half.z()),
                                          material_at(low.z() + half.z()), "box");
          new G4PVPlacement(nullptr, low + half, box, "box", world, false, 0);
        }
      }
    }
    return new G4PVPlacement(nullptr, {}, world, "world", nullptr, false, 0);
  }

 private:
  static void define_material(const std::string& name, const nlohmann::json& definition) {
    const auto& fractions = definition.at("mass_fractions");
    auto* material = new G4Material(name, definition.at("density_g_cm3").get<double>() * g / cm3,
                                    static_cast<int>(fractions.size()), kStateSolid);
    for (const auto& [symbol, fraction] : fractions.items()) {
      material->AddElementByMassFraction(G4NistManager::Instance()->FindOrBuildElement(symbol), fraction);
    }
    material->GetIonisation()->SetMeanExcitationEnergy(definition.at("mean_excitation_eV").get<double>() *
                                                       eV);
    // Sternheimer's oscillators in place of a general fit. Unless told, Geant4 takes the material for a
    // conductor, which lowers the stopping power of lung by more than 1 %.
    material->SetFreeElectronDensity(0);
    material->ComputeDensityEffectOnFly(true);
  }

  nlohmann::json phantom_;
  std::array<std::vector<double>, 3> walls_;
};
