// Capsules and applicators within voxels.
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "engine/air_kerma/air_kerma.hpp"
#include "engine/air_kerma/source_strength.hpp"
#include "physics/composition.hpp"
#include "tests/engine/fed_sources.hpp"
#include "tests/engine/regions.hpp"

namespace voxgray {
namespace {

constexpr double kSeedEnergy = 0.03;

/// A speck that emits one photon in each decay, in a rod.
std::shared_ptr<const Capsule> speck_in(std::string_view wall, double energy = kSeedEnergy,
                                        double radius = 0.4) {
  const std::vector<RevolvedSolid> solids{{.z = {-2, 2}, .radii = {radius, radius}},
                                          {.z = {-1e-3, 1e-3}, .radii = {1e-3, 1e-3}, .active = true}};
  return std::make_shared<const Capsule>(
      Capsule{{solids, {named(wall)}}, {{ParticleKind::kPhoton, energy, energy, 1}}});
}

Source sealed_source(Sealed sealed) {
  return {.spectrum = {}, .shape = std::move(sealed)};
}

void add_shell(Problem& problem, Vec3d centre, double inner, double outer) {
  add_region(problem,
             [=](Vec3d place) { return norm(place - centre) > inner && norm(place - centre) <= outer; });
}

/// Per mm, without coherent scattering, which hardly turns a photon.
double attenuation_of(const Material& material, double energy) {
  return material.density / 10 * sum_by_mass(material, [&](const Element& atom) {
           return atom.incoherent(energy) + atom.photoelectric(energy);
         });
}

using SealedSources = OnBackend;

/// The bare source goes through the other transport, with electrons and without an estimator. The capsule is
/// thick and askew.
TEST_P(SealedSources, ACapsuleOfWaterGivesABareSourcesDose) {
  for (const double energy : {kSeedEnergy, 0.1}) {
    Problem bare = water_cube(30, 2);
    const Vec3d place{0.3, -0.4, 0.2};
    for (const double inner : {5.5, 10.0, 18.0}) add_shell(bare, place, inner, 1.6 * inner);
    bare.sources = {{ParticleKind::kPhoton, {{energy, energy}, {1}}, PointEmitter{place}}};
    bare.histories = histories(1'500'000);
    Problem sealed = bare;
    sealed.sources = {sealed_source({speck_in("water", energy, 2.5), {{{place, {1, 2, 3}}}}})};
    sealed.histories = histories(100'000);
    const RunResult of_bare = run(bare), of_sealed = run(sealed);
    for (std::size_t shell = 0; shell < 3; ++shell)
      expect_ratio(mean_dose(sealed, of_sealed, shell), mean_dose(bare, of_bare, shell), 1, 0, 0.08);
  }
}

/// The energy in tissue is the same, and so is the dose in a shell, as far as the shell's voxels are the
/// same.
TEST_P(SealedSources, TheDoseDoesNotDependOnThePlaceInAVoxel) {
  std::vector<MeanDose> shells;
  std::vector<double> energies;
  const std::uint64_t count = histories(200'000);
  for (const Vec3d place : {Vec3d{0, 0, 0}, Vec3d{0.5, 0.5, 0.5}, Vec3d{0.13, -0.31, 0.42}}) {
    Problem problem = water_cube(70, 1);
    problem.sources = {sealed_source({speck_in("titanium"), {{{place, {0, 1, 1}}}}})};
    add_shell(problem, place, 10, 25);
    problem.histories = count;
    problem.seed = shells.size();
    const RunResult result = run(problem);
    const MeanDose mean = mean_dose(problem, result, 0);
    const auto voxels = static_cast<double>(problem.structures->front().voxels.size());
    shells.push_back({mean.value * voxels, mean.error * voxels});
    energies.push_back(result.energy.deposited);
  }
  for (std::size_t i = 1; i < shells.size(); ++i) {
    expect_ratio(shells[i], shells[0], 1, /*for the shell's ragged edge*/ 0.003, 0.03);
    EXPECT_NEAR(energies[i], energies[0], 4 * kSeedEnergy / std::sqrt(static_cast<double>(count)));
  }
}

/// A rod of water in water changes nothing, so its voxels keep their dose, though it takes a third of them.
TEST_P(SealedSources, AVoxelsDoseIsThatOfItsTissue) {
  Problem open = water_cube(12, 2);
  Sealed sealed{speck_in("water", 0.3), {{{{-9, 0, 0}}}}};
  open.sources = {sealed_source(sealed)};
  add_region(open, [](Vec3d place) { return std::hypot(place.x - 6, place.y) < 2 && std::abs(place.z) < 4; });
  open.histories = histories(600'000);
  Problem displaced = open;
  sealed.applicators = {{{{{.z = {-6, 6}, .radii = {1.3, 1.3}}}, {named("water")}}, {{6, 0, 0}}}};
  displaced.sources = {sealed_source(sealed)};
  ++displaced.seed;
  // The tissue is a little farther from the voxels' common edge than they are on the whole.
  expect_ratio(mean_dose(displaced, run(displaced), 0), mean_dose(open, run(open), 0), 1, 0.005, 0.08);
}

/// In gas there is next to no scatter, so the shadow is that of a narrow beam through the rod.
TEST_P(SealedSources, SeedsShadeEachOtherAndAnAfterloadersDwellsDoNot) {
  constexpr double kRadius = 1.5, kEnergy = 0.06;
  Problem problem = water_cube(20, 1);
  add_slab(problem, "air", 0, 20);
  add_region(problem,
             [](Vec3d place) { return place.x > 5 && std::abs(place.y) < 1 && std::abs(place.z) < 1; });
  problem.histories = histories(1'000'000);
  const auto dose_behind = [&](bool afterloaded, bool in_water = false) {
    std::shared_ptr<const Capsule> capsule = speck_in("titanium", kEnergy, kRadius);
    edit(capsule).assembly.solids[0].z = {-1.5, 1.5};
    problem.sources = {sealed_source({capsule, {{{{-4, 0, 0}}, 1}, {{}, 1e-9}}, afterloaded, {}, in_water})};
    ++problem.seed;
    return mean_dose(problem, run(problem), 0);
  };
  const double through = std::exp(-2 * kRadius * attenuation_of(named("titanium"), kEnergy));
  expect_ratio(dose_behind(false), dose_behind(true), through, /*for what the rods scatter*/ 0.1, 0.35);
  expect_ratio(dose_behind(false, true), dose_behind(true, true), 1, 0, 0.2);
}

TEST_P(SealedSources, InWaterIgnoresThePhantomAndHasWaterBeyondIt) {
  Problem tank = water_cube(60, 5);
  Sealed sealed{speck_in("titanium"), {{}}};
  tank.sources = {sealed_source(sealed)};
  Problem small = water_cube(8, 5);
  add_slab(small, "bone", 5, 7);
  sealed.in_water = true;
  small.sources = {sealed_source(sealed)};
  small.dose_quantity = DoseQuantity::kToWater;
  for (Problem* problem : {&tank, &small}) {
    add_region(*problem, [](Vec3d place) { return norm(place) > 12 && norm(place) < 20 && place.z > 0; });
    problem->histories = histories(200'000);
  }
  ++small.seed;
  expect_ratio(mean_dose(small, run(small), 0), mean_dose(tank, run(tank), 0), 1);
}

TEST_P(SealedSources, TheUncertaintyIsTheScatterOfRuns) {
  constexpr int kSeeds = 100;
  Problem problem = water_cube(10, 2);
  problem.sources = {sealed_source({speck_in("titanium"), {{{{-3, 0, 0}}, 1}, {{{3, 1, 0}}, 3}}})};
  add_shell(problem, {}, 2, 9);
  Model model(problem, resolve_settings(problem, VarianceReduction::kAuto));
  const std::unique_ptr<Backend> runner = backend(model);
  constexpr std::uint64_t kHistories = 4000;
  double sum = 0, squares = 0, stated = 0;
  for (int seed = 1; seed <= kSeeds; ++seed) {
    model.set_seed(seed);
    runner->load(model);
    const VoxelSums sums = tally_of(*runner, {{0, kHistories}})
                               .voxels[model.layout().entry_of_voxel(problem.phantom->grid.index({5, 5, 5}))];
    sum += sums.sum.value();
    squares += square(sums.sum.value());
    stated += square(sums.sum.value() * relative_uncertainty(sums, kHistories)) / kSeeds;
  }
  EXPECT_NEAR(std::sqrt((squares - sum * sum / kSeeds) / (kSeeds - 1) / stated), 1,
              4 / std::sqrt(2 * kSeeds));
}

TEST_P(SealedSources, HaveTheSameBitsForAnySplitAmongOtherSources) {
  Problem problem = water_cube(10, 3);
  problem.sources = {sealed_source({speck_in("titanium"), {{{{-3, 0, 0}}}, {{{3, 1, 0}}}}}),
                     small_plan({}),
                     sealed_source({speck_in("titanium", 0.4), {{{{0, 6, 0}}}}, true}),
                     {ParticleKind::kElectron, {{0.3, 0.3}, {1}}, PointEmitter{}}};
  add_shell(problem, {}, 2, 9);
  const Model model(problem, resolve_settings(problem, VarianceReduction::kAuto));
  const DoseTally whole = tally_of(*backend(model), {{0, 9000}});
  EXPECT_EQ(whole.histories, 9000);
  EXPECT_TRUE(whole == tally_of(*backend(model), {{4001, 4999}, {0, 1}, {2, 3999}, {1, 1}}));
}

VOXGRAY_ON_BOTH_BACKENDS(SealedSources);

TEST(AirKerma, OfACapsuleOfGasIsThatOfABarePoint) {
  for (const double energy : {kSeedEnergy, 0.4}) {
    const std::shared_ptr<const Capsule> capsule = speck_in("air", energy);
    const auto [kerma, uncertainty] = air_kerma_per_decay(*capsule);
    EXPECT_NEAR(kerma / (air_kerma(capsule->photons) / (4 * std::numbers::pi)), 1, 2e-4 + 4 * uncertainty);
    EXPECT_LT(uncertainty, 0.003);
  }
}

}  // namespace
}  // namespace voxgray
