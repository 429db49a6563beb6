// The anisotropy function F of the GammaMed Plus source near its axis, by Geant4. The solids are those of
// data/sealed/ir192-gammamed-plus.json. Photons score water's kerma where they cross spheres around it.
#include <G4Cons.hh>
#include <G4EmLivermorePhysics.hh>
#include <G4Gamma.hh>
#include <G4LogicalVolume.hh>
#include <G4NistManager.hh>
#include <G4Orb.hh>
#include <G4PVPlacement.hh>
#include <G4ParticleGun.hh>
#include <G4RandomDirection.hh>
#include <G4RunManager.hh>
#include <G4Step.hh>
#include <G4SystemOfUnits.hh>
#include <G4UserStackingAction.hh>
#include <G4UserSteppingAction.hh>
#include <G4VModularPhysicsList.hh>
#include <G4VUserDetectorConstruction.hh>
#include <G4VUserPrimaryGeneratorAction.hh>
#include <algorithm>
#include <array>
#include <fstream>
#include <iostream>
#include <map>
#include <random>
#include <sstream>

namespace {

constexpr double kCoreLength = 3.5 * mm, kCoreRadius = 0.3 * mm;
constexpr std::array kRadii{6 * mm, 8 * mm};
constexpr std::array<std::array<double, 2>, 2> kBands{{{5 * deg, 9 * deg}, {85 * deg, 95 * deg}}};

/// The first two numbers of each line that begins so.
std::map<double, double> read_pairs(const std::string& path, const std::string& start) {
  std::map<double, double> pairs;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(start)) continue;
    std::ranges::replace(line, ',', ' ');
    double key = 0, value = 0;
    std::istringstream(line.substr(start.size())) >> key >> value;
    pairs[key] += value;
  }
  if (pairs.empty()) throw std::runtime_error(path + " has no line that begins with " + start);
  return pairs;
}

G4Material* mixture(const char* name, double density, const std::map<std::string, double>& fractions) {
  auto* material = new G4Material(name, density * g / cm3, static_cast<int>(fractions.size()));
  for (const auto& [symbol, fraction] : fractions)
    material->AddElement(G4NistManager::Instance()->FindOrBuildElement(symbol), fraction);
  return material;
}

/// Heights are from the middle of `mother`.
G4LogicalVolume* add_cone(G4LogicalVolume* mother, G4Material* material, double low, double high,
                          double radius, double top_radius) {
  auto* part = new G4LogicalVolume(
      new G4Cons("part", 0, radius, 0, top_radius, (high - low) / 2, 0, 360 * deg), material, "part");
  new G4PVPlacement(nullptr, {0, 0, (low + high) / 2}, part, "part", mother, false, 0);
  return part;
}

struct SourceInWater : G4VUserDetectorConstruction {
  G4VPhysicalVolume* Construct() override {
    const auto nist = [](const char* name) { return G4NistManager::Instance()->FindOrBuildMaterial(name); };
    auto* water = new G4LogicalVolume(new G4Orb("water", 150 * mm), nist("G4_WATER"), "water");
    auto* cable =
        mixture("cable", 5.6, {{"Ni", 0.1}, {"Si", 0.01}, {"Cr", 0.19}, {"Mn", 0.02}, {"Fe", 0.68}});
    auto* steel =
        mixture("steel", 8.06,
                {{"Si", 0.007}, {"Cr", 0.17}, {"Mn", 0.01}, {"Fe", 0.668}, {"Ni", 0.12}, {"Mo", 0.025}});
    add_cone(water, cable, -62.05, -2.05, 0.45, 0.45);
    add_cone(water, steel, 2.287, 2.47, 0.45, 1e-6);
    auto* wall = add_cone(water, steel, -2.05, 2.287, 0.45, 0.45);
    const double wall_middle = (2.287 - 2.05) / 2, gap_middle = (1.85 - 1.75) / 2;
    auto* gap = add_cone(wall, nist("G4_AIR"), -1.75 - wall_middle, 1.85 - wall_middle, 0.35, 0.35);
    add_cone(gap, nist("G4_Ir"), -1.75 - gap_middle, 1.75 - gap_middle, kCoreRadius, kCoreRadius);
    return new G4PVPlacement(nullptr, {}, water, "water", nullptr, false, 0);
  }
};

struct Physics : G4VModularPhysicsList {
  Physics() {
    RegisterPhysics(new G4EmLivermorePhysics(0));
    SetDefaultCutValue(1 * um);  // so that fluorescence is followed
  }
};

struct OnlyPhotons : G4UserStackingAction {
  G4ClassificationOfNewTrack ClassifyNewTrack(const G4Track* track) override {
    return track->GetDefinition() == G4Gamma::Definition() ? fUrgent : fKill;
  }
};

class Decays : public G4VUserPrimaryGeneratorAction {
 public:
  explicit Decays(const std::map<double, double>& lines) {
    std::vector<double> yields;
    for (const auto& [kev, yield] : lines) {
      energies_.push_back(kev * keV);
      yields.push_back(yield);
    }
    line_ = {yields.begin(), yields.end()};
    gun_.SetParticleDefinition(G4Gamma::Definition());
  }

  void GeneratePrimaries(G4Event* event) override {
    const double radius = kCoreRadius * std::sqrt(G4UniformRand()), turn = 360 * deg * G4UniformRand();
    gun_.SetParticlePosition(
        {radius * std::cos(turn), radius * std::sin(turn), kCoreLength * (G4UniformRand() - 0.5)});
    gun_.SetParticleMomentumDirection(G4RandomDirection());
    gun_.SetParticleEnergy(energies_[line_(engine_)]);
    gun_.GeneratePrimaryVertex(event);
  }

 private:
  std::vector<double> energies_;
  std::discrete_distribution<std::size_t> line_;
  std::mt19937 engine_;
  G4ParticleGun gun_;
};

/// Each crossing scores E μ_en/ρ / |cos|, over TG-43's function for a line source.
class Crossings : public G4UserSteppingAction {
 public:
  explicit Crossings(std::map<double, double> absorption) : absorption_(std::move(absorption)) {}

  void UserSteppingAction(const G4Step* step) override {
    const G4StepPoint& start = *step->GetPreStepPoint();
    const G4ThreeVector from = start.GetPosition(), way = start.GetMomentumDirection();
    for (std::size_t i = 0; i < kRadii.size(); ++i) {
      const double half_chord = std::sqrt(std::pow(from.dot(way), 2) - from.mag2() + kRadii[i] * kRadii[i]);
      for (const double distance : {-from.dot(way) - half_chord, -from.dot(way) + half_chord}) {
        if (!(distance > 0 && distance <= step->GetStepLength())) continue;
        const double cosine = half_chord / kRadii[i];  // a grazing one counts as their mean does
        score(i, from + distance * way, kerma(start.GetKineticEnergy()) / (cosine > 0.1 ? cosine : 0.05));
      }
    }
  }

  void print() const {
    for (std::size_t i = 0; i < kRadii.size(); ++i) {
      const auto mean = [&](int band) {
        return sums_[i][band] / (std::cos(kBands[band][0]) - std::cos(kBands[band][1]));
      };
      const auto variance = [&](int band) { return squares_[i][band] / std::pow(sums_[i][band], 2); };
      const double anisotropy = mean(0) / mean(1);
      std::cout << "F(" << kRadii[i] << " mm, 5 to 9 degrees) = " << anisotropy << " +- "
                << anisotropy * std::sqrt(variance(0) + variance(1)) << '\n';
    }
  }

 private:
  [[nodiscard]] double kerma(double energy) const {
    const auto above = absorption_.upper_bound(energy / MeV);
    if (above == absorption_.begin()) return 0;
    const auto [low, at_low] = *std::prev(above);
    return energy * at_low *
           std::pow(above->second / at_low, std::log(energy / MeV / low) / std::log(above->first / low));
  }

  void score(std::size_t sphere, const G4ThreeVector& place, double value) {
    for (std::size_t band = 0; band < kBands.size(); ++band) {
      if (place.theta() < kBands[band][0] || place.theta() >= kBands[band][1]) continue;
      const double subtended = std::atan2(place.perp(), place.z() - kCoreLength / 2) -
                               std::atan2(place.perp(), place.z() + kCoreLength / 2);
      const double reduced = value * place.perp() / subtended;
      sums_[sphere][band] += reduced;
      squares_[sphere][band] += reduced * reduced;
    }
  }

  std::map<double, double> absorption_;
  std::array<std::array<double, kBands.size()>, kRadii.size()> sums_{}, squares_{};
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::cerr << "usage: capsule HISTORIES photon-lines.csv nist.txt\n";
    return 2;
  }
  G4RunManager manager;
  manager.SetUserInitialization(new SourceInWater);
  manager.SetUserInitialization(new Physics);
  auto* crossings = new Crossings(read_pairs(argv[3], "water absorption"));
  manager.SetUserAction(new Decays(read_pairs(argv[2], "Ir-192")));
  manager.SetUserAction(new OnlyPhotons);
  manager.SetUserAction(crossings);
  manager.Initialize();
  manager.BeamOn(std::stoi(argv[1]));
  crossings->print();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "capsule: " << error.what() << '\n';
  return 2;
}
