// Checkpoints store these hashes, so the values below, which are release 0.2.0's, must never change.
#include "engine/fingerprint.hpp"

#include <gtest/gtest.h>

namespace voxgray {
namespace {

using enum ParticleKind;

/// Here and below, every field has a value of its own, so that one left out or misnumbered shows.
Problem patient() {
  Problem problem;
  problem.phantom = std::make_shared<const Phantom>(
      Phantom{{{2, 1, 3}, {1.5, 2.5, 3.5}, {-4, 5, 6}}, {{1, 0.3}, {0, 1.1}}, {0, 1, 1, 0, 1, 0}});
  problem.materials = {{"one", 1.2, 7e-5, {{1, 0.25}, {8, 0.75}}}, {"two", 0.4, 9e-5, {{6, 1}}}};
  problem.transport = {0.02, 0.03, 0.2, 0.1, DensityEffect::kNominal};
  problem.dose_quantity = DoseQuantity::kToWater;
  problem.structures =
      std::make_shared<const std::vector<Structure>>(1, Structure{"organ", {1, 4}, {0.5f, 1}, 12});
  return problem;
}

Plan plan() {
  const Mlc mlc{"leaves", {-5, 0, 6}, 510, 60, 80, 0.015, 1.4, 0.7};
  const Linac linac{6,
                    true,
                    1001,
                    {{0.5, 2, 6}, {3, 1}},
                    {1.1, 1.3},
                    {{0, 200}, {1, 0.9}, 0.04},
                    120,
                    {{8, 20}, {0.03, 0.02}, 0.6},
                    {0.002, 1.5, 30},
                    {400, 320},
                    mlc,
                    1e8};
  const ControlPoint point{100, 10, 20, 30, {-1, 2, -3, 4}, {-6, -7, 8, 9}, {0.1, 0.2, 0.3}};
  return {{linac}, {{1, {7, 8, 9}, PatientPosition::kFfs, {{}, point}}}};
}

PhaseSpace phase_space() {
  const auto read = [](std::uint64_t /*first*/, std::uint64_t /*count*/, ParticleGroups& /*piece*/) {};
  return {0xfedcba9876543210,
          900,
          80,
          7,
          6,
          5.5,
          {{kPositron, 1, 2, 0.5}},
          {1, 2, 3},
          {{{0, 1, 0}, {0, 0, -1}, {-1, 0, 0}}},
          read};
}

std::uint64_t fingerprint_with(const decltype(Source::shape)& shape) {
  Problem problem = patient();
  problem.sources = {
      {kElectron, {{1, 2, 3}, {4, 5}}, shape, 0.5, Nuclide{"X-1", 60, {{kElectron, 0.1, 0.2, 3}}}}};
  return fingerprint(problem);
}

TEST(Fingerprint, OfEachKindOfSourceIsThatOfStoredRuns) {
  EXPECT_EQ(fingerprint_with(Beam{{1, 2, 3}, {4, 5, 6}, {7, 8}, 9}), 0xd747d5d2442e711bU);
  EXPECT_EQ(fingerprint_with(Beam{{0, -0.0, 0}, {0, 0, 1}, {0, 0}, {}}), 0x1a6b152ae5126b3eU);
  EXPECT_EQ(fingerprint_with(BoxEmitter{{1, 2, 3}, {4, 5, 6}}), 0x48588fb859cf125aU);
  EXPECT_EQ(fingerprint_with(PointEmitter{{1, 2, 3}}), 0x7c05582edbeb714fU);
  EXPECT_EQ(fingerprint_with(VoxelEmitter{{{2, 1, 1}, {1, 2, 3}, {4, 5, 6}}, {0.5f, 2}}),
            0x6014b0b608b1fb7eU);
  EXPECT_EQ(fingerprint_with(phase_space()), 0x6ebb0d76952fe28fU);
  EXPECT_EQ(fingerprint_with(plan()), 0x518dfe0d9f5d6cb3U);
}

TEST(Fingerprint, OfSettingsAndTargetsIsThatOfStoredRuns) {
  static_assert(kTransportVersion == 2, "a new version has new hashes of its settings");
  EXPECT_EQ(fingerprint(
                TransportSettings{0.2, 0.05, 0.01, 0.15, 0.02, 0.3, 0.25, DensityEffect::kNominal, 5, true}),
            0xdf90b7ef4a77219aU);
  EXPECT_EQ(fingerprint(UncertaintyTarget{0.01, UncertaintyTarget::Region::kStructureMean, 0.4, 3}),
            0x1760859d7cd5df7cU);
}

TEST(Fingerprint, IgnoresHistoriesSeedAndRoundingNoise) {
  Problem problem = patient();
  const std::uint64_t before = fingerprint(problem);
  problem.histories = 5;
  problem.seed = 6;
  problem.materials[0].density *= 1 + 1e-15;
  EXPECT_EQ(fingerprint(problem), before);
  problem.materials[0].density *= 1 + 1e-8;
  EXPECT_NE(fingerprint(problem), before);
}

}  // namespace
}  // namespace voxgray
