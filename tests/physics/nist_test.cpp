// The engine's tables against NIST's XCOM and ESTAR. Each test prints its largest deviation.

#include <cmath>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "physics/annihilation.hpp"
#include "physics/bremsstrahlung.hpp"
#include "physics/relaxation.hpp"
#include "physics/stopping_power.hpp"
#include "tests/physics/chi_square.hpp"
#include "tests/physics/fixtures.hpp"

namespace voxgray::test {
namespace {

std::map<double, double> read_nist(const std::string& material, const std::string& quantity) {
  std::map<double, double> curve;
  std::ifstream file(NIST_FIXTURE);
  for (std::string line; std::getline(file, line);) {
    std::string first, second;
    double energy = 0, value = 0;
    std::istringstream(line) >> first >> second >> energy >> value;
    if (first == material && second == quantity) curve[energy] = value;
  }
  return curve;
}

/// The share of its kinetic energy that a particle gives to photons as it slows down continuously.
class RadiationYield {
 public:
  RadiationYield(const Material& material, ParticleKind kind) {
    const CollisionStoppingPower collision(material, material.density);
    const double electrons = per_gram(material, [](const Element& atom) { return atom.atomic_number; });
    double radiated = 0;
    for (int i = 0; i <= 440; ++i) {
      const double top = kMinEnergy * std::exp(0.025 * i);
      if (i > 0) {
        const double width = top - radiated_.x.back();
        const double energy = top - width / 2;
        const double radiative = radiative_stopping_power(material, energy, energy);
        const double path = width / (radiative + collision(kind, energy));
        const double annihilations =
            kind == ParticleKind::kPositron ? path * electrons * annihilation_cross_section(energy) : 0;
        radiated += path * radiative + annihilations * (energy - radiated);
      }
      radiated_.x.push_back(top);
      radiated_.y.push_back(radiated);
    }
  }

  /// What stays in the material.
  [[nodiscard]] double absorbed(double energy) const { return energy - radiated_(energy); }

 private:
  TabulatedCurve radiated_;
};

/// μen/ρ from the samplers that transport uses, with the words spread evenly in place of drawn at random.
class EnergyAbsorption {
 public:
  EnergyAbsorption(const Material& material, const PhotonView& view)
      : view_(view),
        electron_(material, ParticleKind::kElectron),
        positron_(material, ParticleKind::kPositron) {}

  double operator()(float energy) {
    constexpr int kDraws = 1 << 14;
    const PhotonCrossSections sums = view_.cross_sections_at(kUnderTest, PhotonGrid::locate(energy));
    double sum = 0;
    for (std::uint32_t i = 0; i < kDraws; ++i) {
      const std::uint32_t word = (i << 18) | (1U << 17) | (i & 1U);
      const float x = view_.sample_angle(kUnderTest, PhotonProcess::kCompton, energy, rng_(), word);
      sum += sums.compton * electron_.absorbed(energy - compton_energy(energy, x));
      sum += (sums.photoelectric - sums.rayleigh) * photoelectric(energy, uniform(word));
      if (sums.total > sums.photoelectric) sum += (sums.total - sums.photoelectric) * pair(energy);
    }
    return sum / kDraws / energy;
  }

 private:
  double photoelectric(float energy, float u) {
    const int shell = view_.sample_shell(kUnderTest, energy, u);
    if (shell == kBelowEdge) return 0;
    if (shell == kNoShell) return electron_.absorbed(energy);
    double absorbed = electron_.absorbed(energy - view_.shells[shell].binding_energy);
    const float rest = relax(view_, shell, rng_, [&](ParticleKind kind, float emitted) {
      if (kind == ParticleKind::kElectron) absorbed += electron_.absorbed(emitted);
    });
    return absorbed + rest;
  }

  double pair(float energy) {
    const double first = view_.sample_pair_energy(kUnderTest, energy, rng_);
    return electron_.absorbed(first) + positron_.absorbed(energy - 2 * kMass - first);
  }

  PhotonView view_;
  RadiationYield electron_, positron_;
  Rng rng_;
};

class Nist : public testing::TestWithParam<const char*> {
 protected:
  /// The two libraries place an edge a little differently, and the tables spread it over one interval.
  [[nodiscard]] bool near_an_edge(double energy) const {
    for (const Constituent& part : material.constituents) {
      for (const InnerShell& shell : element(part.atomic_number).inner_shells) {
        if (std::abs(energy / shell.binding_energy - 1) < 0.01) return true;
      }
    }
    return false;
  }

  /// In the two metals, Seltzer and Berger's spectra themselves integrate to as much as 1.45 % less than
  /// ESTAR's radiative stopping power.
  [[nodiscard]] double radiative_tolerance() const {
    return material.constituents.size() == 1 ? 0.015 : 0.01;
  }

  void expect_agreement(const std::string& quantity, double tolerance, const Function& engine,
                        double highest = kMaxEnergy) const {
    const bool photon = quantity == "attenuation" || quantity == "absorption";
    const std::map<double, double> nist = read_nist(GetParam(), quantity);
    ASSERT_GE(nist.size(), 35U);
    double worst = 0, worst_energy = 0;
    for (const auto& [energy, value] : nist) {
      if ((photon && near_an_edge(energy)) || energy > highest) continue;
      const double deviation = engine(energy) / value - 1;
      EXPECT_NEAR(deviation, 0, tolerance) << energy << " MeV";
      if (std::abs(deviation) > std::abs(worst)) {
        worst = deviation;
        worst_energy = energy;
      }
    }
    fmt::print("{} of {}: {:+.2f} % at {} MeV\n", quantity, GetParam(), 100 * worst, worst_energy);
  }

  const Material& material = builtin(GetParam());
};

INSTANTIATE_TEST_SUITE_P(For, Nist,
                         testing::Values("water", "cortical_bone", "lung", "air", "adipose", "aluminium",
                                         "titanium"),
                         [](const auto& named) { return named.param; });

TEST_P(Nist, Attenuation) {
  const PhotonTables tables = photon_tables(material);
  expect_agreement("attenuation", 0.01, [&](double energy) {
    return tables.view().cross_sections_at(kUnderTest, PhotonGrid::locate(static_cast<float>(energy))).total;
  });
}

TEST_P(Nist, EnergyAbsorption) {
  const PhotonTables tables = photon_tables(material);
  EnergyAbsorption absorption(material, tables.view());
  expect_agreement("absorption", radiative_tolerance(),
                   [&](double energy) { return absorption(static_cast<float>(energy)); });
}

/// Up to 500 keV, electrons radiate less than the tolerance.
TEST_P(Nist, Kerma) {
  const PhotonTables tables = photon_tables(material);
  const auto coefficient = [&](double energy) {
    const auto own = static_cast<float>(energy);
    return tables.view().kerma(kUnderTest, own, PhotonGrid::locate(own)) / energy;
  };
  expect_agreement("absorption", radiative_tolerance(), coefficient, 0.5);
}

TEST_P(Nist, CollisionStoppingPower) {
  const CollisionStoppingPower stopping(material, material.density);
  expect_agreement("collision", 0.01,
                   [&](double energy) { return stopping(ParticleKind::kElectron, energy); });
}

TEST_P(Nist, RadiativeStoppingPower) {
  expect_agreement("radiative", radiative_tolerance(),
                   [&](double energy) { return radiative_stopping_power(material, energy, energy); });
}

}  // namespace
}  // namespace voxgray::test
