// A slab case of the validation suite in Geant4, as a second opinion. README.md has the settings.

#include <exception>
#include <fstream>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include <G4DecayPhysics.hh>
#include <G4Electron.hh>
#include <G4EmParameters.hh>
#include <G4EmStandardPhysics_option4.hh>
#include <G4Gamma.hh>
#include <G4LossTableManager.hh>
#include <G4RadioactiveDecayPhysics.hh>
#include <G4RunManager.hh>
#include <G4Step.hh>
#include <G4UserEventAction.hh>
#include <G4UserStackingAction.hh>
#include <G4UserSteppingAction.hh>
#include <G4VModularPhysicsList.hh>
#include <Randomize.hh>

#include "bin_tally.hh"
#include "slab_phantom.hh"
#include "sources.hh"

namespace {

constexpr double kProductionCut = 0.1 * mm;
constexpr double kProductionCutForDecays = 0.01 * mm;
constexpr double kRangeRejectionBelow = 200 * keV;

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
  const auto& source = input.at("sources")[0];
  const bool decays = source.contains("nuclide");
  BinTally tally(folder + (decays ? "/regions.3ddose" : "/reference.3ddose"));

  // The run manager owns what it is given.
  const auto manager = std::make_unique<G4RunManager>();
  G4Random::setTheSeed(input.at("seed"));
  auto* phantom = new SlabPhantom(input, tally, walls_at_bins);
  manager->SetUserInitialization(phantom);

  auto* physics = new G4VModularPhysicsList;
  physics->RegisterPhysics(new G4EmStandardPhysics_option4(0));
  if (decays) {
    physics->RegisterPhysics(new G4DecayPhysics(0));
    physics->RegisterPhysics(new G4RadioactiveDecayPhysics(0));
  }
  physics->SetDefaultCutValue(decays ? kProductionCutForDecays : kProductionCut);
  manager->SetUserInitialization(physics);

  if (decays) {
    manager->SetUserAction(new Nuclei(source));
  } else {
    manager->SetUserAction(new Beam(source));
  }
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
