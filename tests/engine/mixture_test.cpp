// Plans and phase spaces, mixed with each other and with sampled sources.
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <set>

#include "core/errors.hpp"
#include "tests/engine/fed_sources.hpp"
#include "tests/engine/problems.hpp"

namespace voxgray {
namespace {

using enum ParticleKind;

/// Two of each kind of fed source among two sampled ones, and a structure of all the voxels.
Problem of_every_kind(std::uint64_t file_histories) {
  Problem problem = beam_on_water(kPhoton, 2, {8, 8, 8}, 5, 20);
  problem.sources = {small_plan({0, 0, 12}, 3),
                     problem.sources[0],
                     small_phase_space(kElectron, 1, {-9, 3, -1}, file_histories, 0.5),
                     {kElectron, {{0.3, 0.3}, {1}}, PointEmitter{{12, 12, 32}}, 0.25},
                     small_plan({-8, 0, 28}, 1),
                     small_phase_space(kPhoton, 4, {7, -8, -1}, file_histories, 2)};
  Structure all{"all", std::vector<std::uint32_t>(512), std::vector<float>(512, 1)};
  std::iota(all.voxels.begin(), all.voxels.end(), 0);
  edit(problem.structures).push_back(all);
  return problem;
}

using Mixture = OnBackend;

TEST_P(Mixture, GivesTheWeightedMeanOfItsSources) {
  const std::uint64_t count = histories(40'000);
  Problem mixed = of_every_kind(4 * count);
  mixed.transport = {0.05, 0.01, 0.15, 0.25};  // the same for each source on its own
  mixed.histories = 4 * count;
  const RunResult whole = run(mixed);

  double weights = 0;
  for (const Source& source : mixed.sources) weights += source.weight;
  std::vector<double> dose(whole.dose.size());
  std::vector<double> variance(dose.size());
  Problem part = mixed;
  part.histories = count;
  for (const Source& source : mixed.sources) {
    part.sources = {source};
    ++part.seed;
    const RunResult alone = run(part);
    for (std::size_t i = 0; i < dose.size(); ++i) {
      const double share = source.weight / weights * alone.dose[i];
      dose[i] += share;
      variance[i] += square(share * alone.uncertainty[i]);
    }
  }
  double squares = 0;
  double voxels = 0;
  for (std::size_t i = 0; i < dose.size(); ++i) {
    if (whole.uncertainty[i] > 0.1f) continue;
    const double z =
        (whole.dose[i] - dose[i]) / std::sqrt(variance[i] + square(whole.dose[i] * whole.uncertainty[i]));
    EXPECT_LT(std::abs(z), 5) << "voxel " << i;
    squares += z * z;
    ++voxels;
  }
  EXPECT_GT(voxels, 100);
  EXPECT_NEAR(std::sqrt(squares / voxels), 1, 4 * std::sqrt(3 / (2 * voxels)));  // as in backend_test.cpp
}

TEST_P(Mixture, HasTheSameBitsForAnySplit) {
  const Problem problem = of_every_kind(9000);
  const Model model(problem, resolve_settings(problem, VarianceReduction::kAuto));
  const DoseTally whole = tally_of(*backend(model), {{0, 9000}});
  EXPECT_EQ(whole.histories, 9000);
  EXPECT_TRUE(whole == tally_of(*backend(model), {{4001, 4999}, {0, 1}, {2, 3999}, {1, 1}}));
}

/// Each source leaves all its energy in a voxel of its own, so the pick is the only noise there is. Sharing
/// the histories out in turn would leave none.
TEST_P(Mixture, HasTheNoiseOfThePickInItsUncertainty) {
  constexpr int kSeeds = 200;
  constexpr std::uint64_t kHistories = 600;
  Problem problem = beam_on_water(kElectron, 0.002, {3, 1, 1}, 10, 0);
  problem.transport.photon_cutoff = 0.01;
  problem.sources[0].shape = PointEmitter{{-10, 0, 5}};
  problem.sources.push_back(small_phase_space(kElectron, 0.002, {10, 0, 5}, kHistories, 3));
  Model model(problem, resolve_settings(problem, VarianceReduction::kOff));
  const std::unique_ptr<Backend> runner = backend(model);
  const double one_history = 0.002 * model.view().scale.units_per_mev;
  double squares = 0;
  for (int seed = 1; seed <= kSeeds; ++seed) {
    model.set_seed(seed);
    runner->load(model);
    const VoxelSums sums = tally_of(*runner, {{0, kHistories}}).voxels[model.layout().entry_of_voxel(0)];
    const double picks = sums.sum.value() / one_history;
    squares += square((picks - kHistories / 4.0) / (picks * relative_uncertainty(sums, kHistories)));
  }
  EXPECT_NEAR(std::sqrt(squares / kSeeds), 1, 4 / std::sqrt(2 * kSeeds));
}

VOXGRAY_ON_BOTH_BACKENDS(Mixture);

/// Notes which groups of a file and which random streams a run would use.
struct Recorder final : Intake {
  std::multiset<long> groups;
  std::multiset<std::uint64_t> streams;

  void take_sampled(HistoryRange range) override {
    for (std::uint64_t history = range.first; history < range.end(); ++history) streams.insert(history);
  }
  void take_sealed(HistoryRange /*range*/) override {}
  void take_drawn(HistoryRange /*range*/, const Share& /*share*/, const Sampler& /*sampler*/) override {}
  void take_listed(const ParticleGroups& piece, std::uint64_t first_stream, std::uint32_t /*uses*/) override {
    for (std::size_t i = 0; i < piece.count(); ++i) {
      if (piece.starts[i] == piece.starts[i + 1]) continue;
      const long group = std::lround(1000 * piece.particles[piece.starts[i]].position.x);
      EXPECT_EQ(piece.starts[i + 1] - piece.starts[i], 1 + group % 2) << "a group stays whole";
      groups.insert(group);
      streams.insert(first_stream + i);
    }
  }
};

TEST(PhaseSpaceInAMixture, UsesNoHistoryTwiceEvenIfItIsListedTwice) {
  constexpr Grid kMillimetres{{4, 4, 4}, {1, 1, 1}, {0.5, 0.5, 0.5}};
  const Source file = small_phase_space(kPhoton, 1, {0, 2, 2}, 3000);
  std::vector<Source> sources{file, file};
  for (const double share_of_files : {1.0, 0.5}) {
    const SourceTables tables(sources, kMillimetres);
    Recorder used;
    tables.deliver({0, 1234}, 1, used);
    tables.deliver({1234, 1766}, 2, used);  // as another run, to be merged
    const auto distinct = [](const auto& all) { return std::set(all.begin(), all.end()).size(); };
    EXPECT_EQ(distinct(used.groups), used.groups.size());
    EXPECT_EQ(distinct(used.streams), used.streams.size());
    EXPECT_NEAR(static_cast<double>(used.groups.size()), 1000 * share_of_files,
                4 * std::sqrt(1000 * share_of_files * (1 - share_of_files)));
    sources.push_back({kPhoton, {{1, 1}, {1}}, PointEmitter{{2, 2, 2}}, 2});
  }
}

TEST(PhaseSpaceInAMixture, LimitsTheRunAndTurnsVarianceReductionOff) {
  Problem problem = beam_on_water(kPhoton, 6, {4, 4, 4}, 5, 10);
  problem.sources.push_back(small_plan({0, 0, 10}));
  EXPECT_FALSE(resolve_settings(problem, VarianceReduction::kAuto).analogue());
  for (const std::uint64_t histories : {900, 600})
    problem.sources.push_back(small_phase_space(kPhoton, 4, {0, 0, -1}, histories));
  const TransportSettings settings = resolve_settings(problem, VarianceReduction::kAuto);
  EXPECT_TRUE(settings.analogue());

  problem.histories = 500;
  EXPECT_NO_THROW(initial_state(problem, settings, 100));
  EXPECT_THAT([&] { initial_state(problem, settings, 101); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("the 600 original histories")));
}

TEST(FedSourceInAMixture, IsRefusedIfItMisses) {
  Problem problem = beam_on_water(kPhoton, 6, {4, 4, 4}, 5, 10);
  problem.sources.push_back(small_phase_space(kPhoton, 4, {0, 0, 21}, 9000));
  EXPECT_THAT([&] { resolve_settings(problem, VarianceReduction::kAuto); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("sources[1]: the source never reaches")));
}

}  // namespace
}  // namespace voxgray
