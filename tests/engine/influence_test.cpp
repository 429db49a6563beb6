#include "engine/influence/influence.hpp"

#include <gmock/gmock.h>

#include <random>

#include "engine/cpu/cpu_column.hpp"
#include "engine/influence/field_tables.hpp"
#include "tests/engine/problems.hpp"

// tests/python holds matrices to direct runs. These tests are of what only the engine can be asked.
namespace voxgray {
namespace {

/// Strips of a beam, many enough for several waves of columns.
InfluenceProblem strips(int count, std::uint64_t histories) {
  InfluenceProblem influence{beam_on_slabs(ParticleKind::kPhoton, 4), {}, {}, histories, 0.01, Tail::kSample};
  influence.fields.push_back({influence.problem.sources[0], 1});
  for (int i = 0; i < count; ++i)
    influence.beamlets.push_back({0, {20.0 * i / count - 10, 20.0 * (i + 1) / count - 10, -10, 10}});
  return influence;
}

InfluenceMatrix matrix_of(const InfluenceProblem& influence, const RunOptions& options) {
  const TransportSettings settings = resolve_settings(influence.problem, VarianceReduction::kAuto);
  return calculate_influence(influence, settings, choose_device(options)).value();
}

void expect_same(const InfluenceMatrix& a, const InfluenceMatrix& b) {
  EXPECT_FALSE(a.rows.empty());
  EXPECT_TRUE(a.starts == b.starts && a.rows == b.rows && a.dose == b.dose && a.variance == b.variance);
  EXPECT_EQ(a.tail_share(), b.tail_share());
}

TEST(Influence, SameBitsForAnyThreads) {
  const InfluenceProblem influence = strips(60, 40);
  expect_same(matrix_of(influence, {BackendChoice::kCpu, 1}), matrix_of(influence, {BackendChoice::kCpu, 3}));
}

TEST(Influence, NothingIsGivenIfItIsAbandoned) {
  const InfluenceProblem influence = strips(2, InfluenceProblem::kMaxHistories);
  const InfluenceControl control{.progress = [](const Progress&) { return false; }};
  EXPECT_FALSE(calculate_influence(influence, resolve_settings(influence.problem, VarianceReduction::kAuto),
                                   choose_device({BackendChoice::kCpu}), control));
}

using GpuInfluence = GpuTest;

TEST_F(GpuInfluence, SameBitsForAnyWorkers) {
  const InfluenceProblem influence = strips(300, 20'000);
  expect_same(matrix_of(influence, {.gpus = {0}}), matrix_of(influence, {.gpus = {0, 0, 0}}));
}

/// The same histories are run twice: for the card to compact, and for the host.
TEST_F(GpuInfluence, TheCardCompactsATallyAsTheHostWould) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 12; ++trial) {
    const auto side = [&] { return std::uniform_int_distribution(1, trial % 2 == 0 ? 9 : 120)(random); };
    Problem problem = beam_on_water(ParticleKind::kElectron, 15, {side(), side(), 1 + side()}, 1, 4);
    add_slab(problem, "air", 0, 1);
    const Phantom& phantom = *problem.phantom;
    const std::vector<double> densities{phantom.fills[0].density, phantom.fills[1].density};
    const Model model(problem, resolve_settings(problem, VarianceReduction::kAuto));
    const auto tables = FieldTables::of({problem.sources[0], 1}, phantom.grid);
    const BeamletFeeder feeder(*tables, {-2, 1, -1, 2});
    const std::unique_ptr<Backend> backend = make_cuda_backend(model, {.blocks = 64});

    ColumnView view{nullptr,
                    phantom.voxels.data(),
                    densities.data(),
                    BorderedGrid::around(phantom.grid),
                    static_cast<std::uint32_t>(phantom.voxels.size()),
                    5000,
                    1e-20,
                    0.03 * (trial % 3),
                    trial < 8,
                    7,
                    99};
    backend->run_fed({99, 5000}, feeder);
    const Column on_card = backend->take_column({view, phantom.voxels, densities});
    backend->run_fed({99, 5000}, feeder);
    DoseTally tally;
    backend->hand_over(tally);
    view.tally = tally.voxels.data();
    const Column on_host = compact_on_cpu(view);

    EXPECT_EQ(on_card.scored, on_host.scored);
    EXPECT_EQ(on_card.tail, on_host.tail);
    ASSERT_EQ(on_card.entries.size(), on_host.entries.size());
    ASSERT_FALSE(on_host.entries.empty());
    for (std::size_t i = 0; i < on_host.entries.size(); ++i) {
      const ColumnEntry &card = on_card.entries[i], &host = on_host.entries[i];
      ASSERT_EQ(card.row, host.row);
      ASSERT_EQ(card.dose, host.dose);
      ASSERT_NEAR(card.variance, host.variance, 1e-12 * host.variance);  // the card fuses multiplications
    }
  }
}

}  // namespace
}  // namespace voxgray
