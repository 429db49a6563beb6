// A slab case of the validation suite in Geant4, as a second opinion. README.md has the settings.

#include <exception>
#include <fstream>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include <G4Electron.hh>
#include <G4EmParameters.hh>
#include <G4EmStandardPhysics_option4.hh>
#include <G4Gamma.hh>
#include <G4LossTableManager.hh>
#include <G4ParticleGun.hh>
#include <G4RunManager.hh>
#include <G4Step.hh>
#include <G4UserEventAction.hh>
#include <G4UserStackingAction.hh>
#include <G4UserSteppingAction.hh>
#include <G4VModularPhysicsList.hh>
#include <G4VUserPrimaryGeneratorAction.hh>
#include <Randomize.hh>

#include "bin_tally.hh"
#include "slab_phantom.hh"

namespace {

constexpr double kProductionCut = 0.1 * mm;
constexpr double kRangeRejectionBelow = 200 * keV;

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

/// Ends a slow electron that cannot leave its bin, as the DOSXYZnrc references do. The range comes from the
/// restricted stopping power, so it errs on the long side.
bool absorb_if_trapped(const G4Track& track, BinTally& tally) {
  const double energy = track.GetKineticEnergy();
  if (track.GetDefinition() != G4Electron::Definition() || energy <= 0 || energy >= kRangeRejectionBelow ||
      track.GetVolume() == nullptr) {
    return false;
  }
  const auto* couple = track.GetVolume()->GetLogicalVolume()->GetMaterialCutsCouple();
  const double range = G4LossTableManager::Instance()->GetRange(track.GetDefinition(), energy, couple);
  if (range >= tally.distance_to_edge(track.GetPosition())) return false;
  tally.deposit(track.GetPosition(), energy);
  return true;
}

class ScoreStep : public G4UserSteppingAction {
 public:
  explicit ScoreStep(BinTally& tally) : tally_(tally) {}

  void UserSteppingAction(const G4Step* step) override {
    G4Track& track = *step->GetTrack();
    if (step->GetPreStepPoint()->GetPhysicalVolume()->GetMotherLogical() == nullptr) return;  // vacuum
    if (const double energy = step->GetTotalEnergyDeposit(); energy > 0) {
      const double along = track.GetDefinition() == G4Gamma::Definition() ? 1 : G4UniformRand();
      tally_.deposit(step->GetPreStepPoint()->GetPosition() + (along * step->GetDeltaPosition()), energy);
    }
    if (track.GetTrackStatus() == fAlive && absorb_if_trapped(track, tally_))
      track.SetTrackStatus(fStopAndKill);
  }

 private:
  BinTally& tally_;
};

class ScoreBirth : public G4UserStackingAction {
 public:
  explicit ScoreBirth(BinTally& tally) : tally_(tally) {}

  G4ClassificationOfNewTrack ClassifyNewTrack(const G4Track* track) override {
    return absorb_if_trapped(*track, tally_) ? fKill : fUrgent;
  }

 private:
  BinTally& tally_;
};

class EndHistory : public G4UserEventAction {
 public:
  explicit EndHistory(BinTally& tally) : tally_(tally) {}

  void EndOfEventAction(const G4Event* /*event*/) override { tally_.end_history(); }

 private:
  BinTally& tally_;
};

void run(const std::string& folder, bool walls_at_bins, int histories, const std::string& output) {
  const auto input = nlohmann::json::parse(std::ifstream(folder + "/input.json"));
  if (input.at("sources").size() != 1) throw std::runtime_error("the case must have one source");
  BinTally tally(folder + "/reference.3ddose");

  // The run manager owns what it is given.
  const auto manager = std::make_unique<G4RunManager>();
  G4Random::setTheSeed(input.at("seed"));
  auto* phantom = new SlabPhantom(input, tally, walls_at_bins);
  manager->SetUserInitialization(phantom);

  auto* physics = new G4VModularPhysicsList;
  physics->RegisterPhysics(new G4EmStandardPhysics_option4(0));
  physics->SetDefaultCutValue(kProductionCut);
  manager->SetUserInitialization(physics);

  manager->SetUserAction(new Beam(input.at("sources")[0]));
  manager->SetUserAction(new ScoreStep(tally));
  manager->SetUserAction(new ScoreBirth(tally));
  manager->SetUserAction(new EndHistory(tally));
  manager->Initialize();
  manager->BeamOn(histories);
  tally.write_3ddose(output, [&](double z) { return phantom->material_at(z)->GetDensity(); });
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() != 4 || (arguments[1] != "bins" && arguments[1] != "slabs")) {
    std::cerr << "usage: slabs CASE_FOLDER bins|slabs HISTORIES OUTPUT.3ddose\n";
    return 2;
  }
  run(arguments[0], arguments[1] == "bins", std::stoi(arguments[2]), arguments[3]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "slabs: " << error.what() << '\n';
  return 2;
}
