#pragma once

#include <stdexcept>
#include <string>

#include <G4Electron.hh>
#include <G4Gamma.hh>
#include <G4IonTable.hh>
#include <G4NistManager.hh>
#include <G4ParticleGun.hh>
#include <G4SystemOfUnits.hh>
#include <G4VUserPrimaryGeneratorAction.hh>
#include <Randomize.hh>
#include <nlohmann/json.hpp>

/// A parallel, rectangular beam along the z axis.
class Beam : public G4VUserPrimaryGeneratorAction {
 public:
  explicit Beam(const nlohmann::json& source)
      : width_(source.at("field_mm")[0]), height_(source.at("field_mm")[1]), z_(source.at("position_mm")[2]) {
    const bool on_axis = source.at("position_mm")[0] == 0 && source.at("position_mm")[1] == 0 &&
                         source.at("direction") == nlohmann::json{0, 0, 1};
    const bool photon = source.at("particle") == "photon";
    if (!on_axis || source.contains("field_distance_mm") ||
        (!photon && source.at("particle") != "electron")) {
      throw std::runtime_error("the source must be a parallel photon or electron beam on the z axis");
    }
    gun_.SetParticleDefinition(photon ? static_cast<G4ParticleDefinition*>(G4Gamma::Definition())
                                      : G4Electron::Definition());
    gun_.SetParticleEnergy(source.at("energy_MeV").get<double>() * MeV);
    gun_.SetParticleMomentumDirection({0, 0, 1});
  }

  void GeneratePrimaries(G4Event* event) override {
    const double x = (G4UniformRand() - 0.5) * width_;
    const double y = (G4UniformRand() - 0.5) * height_;
    gun_.SetParticlePosition(G4ThreeVector(x, y, z_) * mm);
    gun_.GeneratePrimaryVertex(event);
  }

 private:
  G4ParticleGun gun_;
  double width_, height_, z_;
};

/// Nuclei in their ground state, at rest and uniform in a box. Geant4 lets them decay.
class Nuclei : public G4VUserPrimaryGeneratorAction {
 public:
  explicit Nuclei(nlohmann::json source) : source_(std::move(source)) {}

  void GeneratePrimaries(G4Event* event) override {
    const std::string name = source_.at("nuclide");
    const std::size_t dash = name.find('-');
    const int atomic_number = G4NistManager::Instance()->GetZ(name.substr(0, dash));
    gun_.SetParticleDefinition(G4IonTable::GetIonTable()->GetIon(atomic_number, std::stoi(name.substr(dash + 1))));
    gun_.SetParticleCharge(0);
    gun_.SetParticleEnergy(0);
    G4ThreeVector position;
    for (int axis = 0; axis < 3; ++axis) {
      position[axis] = G4RandFlat::shoot(source_.at("min_mm")[axis].get<double>(), source_.at("max_mm")[axis].get<double>()) * mm;
    }
    gun_.SetParticlePosition(position);
    gun_.GeneratePrimaryVertex(event);
  }

 private:
  nlohmann::json source_;
  G4ParticleGun gun_;
};
