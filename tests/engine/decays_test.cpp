#include <gtest/gtest.h>

#include <cmath>
#include <cstdio>
#include <numeric>

#include "engine/fingerprint.hpp"
#include "engine/saved_settings.hpp"
#include "physics/nuclide.hpp"
#include "tests/engine/problems.hpp"

namespace voxgray {
namespace {

/// Decays in a box around the middle of a cube of water, which is 9 voxels wide.
Problem decays_in_box(std::string_view nuclide, double spacing, double side) {
  Problem problem = beam_on_water(ParticleKind::kPhoton, 1, {9, 9, 9}, spacing, 1);
  const Vec3d middle{0, 0, 4.5 * spacing};
  const Vec3d half{side / 2, side / 2, side / 2};
  problem.sources = {
      {ParticleKind::kPhoton, {}, BoxEmitter{middle - half, middle + half}, 1, *find_nuclide(nuclide)}};
  return problem;
}

TEST(Settings, OfDecaysAreCoarserOnlyIfTheyAreSpread) {
  const auto settings = [](std::string_view nuclide, double side) {
    return settings_for(decays_in_box(nuclide, 2, side), VarianceReduction::kAuto);
  };
  const TransportSettings spread = settings("F-18", 2);
  const TransportSettings speck = settings("F-18", 0.5);
  EXPECT_DOUBLE_EQ(spread.electron_cutoff, 5 * speck.electron_cutoff);
  EXPECT_GT(spread.step_scattering, speck.step_scattering);
  EXPECT_GT(spread.photon_roulette, 1);
  EXPECT_TRUE(speck.analogue());
  EXPECT_EQ(settings("Y-90", 4).step_scattering, speck.step_scattering) << "its betas reach further";
  EXPECT_TRUE(settings("Y-90", 10).analogue()) << "it has next to no photons";
}

TEST(Settings, OfASavedRunStayAsTheyWere) {
  constexpr VarianceReduction kAuto = VarianceReduction::kAuto;
  for (const Problem& problem :
       {decays_in_box("Lu-177", 2, 4), beam_on_water(ParticleKind::kPhoton, 0.09, {4, 4, 4}, 2, 4)}) {
    const TransportSettings present = settings_for(problem, kAuto);
    const TransportSettings earlier = settings_for(problem, kAuto, Defaults::kBeforeRelease05);
    EXPECT_TRUE(earlier.analogue());
    EXPECT_FALSE(present.analogue());
    EXPECT_TRUE(settings_of_saved_run(problem, kAuto, fingerprint(earlier)) == earlier);
    EXPECT_TRUE(settings_of_saved_run(problem, kAuto, fingerprint(present)) == present);
    EXPECT_TRUE(settings_of_saved_run(problem, kAuto, 1) == present);
  }
}

using SpreadDecays = OnBackend;

/// One voxel is the least that counts as spread, and its neighbours get only what leaks out of it.
TEST_P(SpreadDecays, InOneVoxelGiveItsNeighboursTheDoseOfFineSettings) {
  for (const char* nuclide : {"F-18", "Lu-177", "I-131"}) {
    Problem problem = decays_in_box(nuclide, 2, 2);
    add_slab(problem, "bone", 3, 4);
    add_slab(problem, "air", 5, 6);
    problem.histories = histories(300'000);
    const RunResult usual = run(problem, VarianceReduction::kAuto);
    ASSERT_GT(usual.settings.photon_roulette, 1);
    problem.transport.electron_cutoff = usual.settings.electron_cutoff / 10;
    problem.transport.step_scattering = 0.1;
    problem.seed = 2;
    const RunResult fine = run(problem);

    std::printf("%-7s", nuclide);
    for (const auto& [name, cell] : {std::pair<const char*, Index3>{"source", {4, 4, 4}},
                                     {"water", {5, 4, 4}},
                                     {"bone", {4, 4, 3}},
                                     {"air", {4, 4, 5}},
                                     {"beyond", {4, 4, 6}}}) {
      const std::size_t i = problem.phantom->grid.index(cell);
      const double difference = usual.dose[i] / fine.dose[i] - 1;
      const double noise = std::hypot(usual.uncertainty[i], fine.uncertainty[i]);
      std::printf("  %s %+.2f ± %.2f %%", name, 100 * difference, 100 * noise);
      const double source_dose = fine.dose[problem.phantom->grid.index({4, 4, 4})];
      const double allowed = std::min(0.02, 0.003 * source_dose / fine.dose[i]);
      EXPECT_NEAR(difference, 0, allowed + 4 * noise) << nuclide << ", " << name;
    }
    std::printf("\n");
  }
}

TEST_P(SpreadDecays, RussianRouletteKeepsThePhotonsDose) {
  for (const char* nuclide : {"F-18", "I-131"}) {
    Problem problem = decays_in_box(nuclide, 40, 20);
    std::vector<std::uint32_t> slab(81);  // 60 mm from the source, where no electron gets
    std::iota(slab.begin(), slab.end(), 2 * 81);
    edit(problem.structures).push_back({"slab", slab, std::vector<float>(slab.size(), 1)});
    problem.histories = histories(100'000);
    const RunResult all = run(problem);
    problem.seed = 2;
    const RunResult some = run(problem, VarianceReduction::kAuto);
    const auto mean = [&](const RunResult& result) {
      return std::reduce(result.dose.begin() + slab.front(), result.dose.begin() + slab.back() + 1, 0.0);
    };
    const double noise_of_all = all.structure_uncertainties[0];
    const double noise_of_some = some.structure_uncertainties[0];
    EXPECT_NEAR(mean(some) / mean(all), 1, 4 * std::hypot(noise_of_all, noise_of_some)) << nuclide;
    EXPECT_GT(noise_of_some, 1.5 * noise_of_all) << nuclide;
  }
}

VOXGRAY_ON_BOTH_BACKENDS(SpreadDecays);

}  // namespace
}  // namespace voxgray
