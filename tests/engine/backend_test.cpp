#include <gmock/gmock.h>

#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>

#include "core/errors.hpp"
#include "engine/transport/advance.hpp"
#include "physics/stopping_power.hpp"
#include "tests/engine/plain_sink.hpp"
#include "tests/engine/problems.hpp"

namespace voxgray {
namespace {

using enum ParticleKind;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<Model> models_of_every_estimator() {
  std::vector<Model> models;
  for (const auto& [particle, energy] : {std::pair{kPhoton, 10.0}, {kPhoton, 0.05}, {kPositron, 8.0}}) {
    const Problem problem = beam_on_slabs(particle, energy);
    models.emplace_back(problem, resolve_settings(problem, VarianceReduction::kAuto));
  }
  const Problem water = beam_on_water(kPhoton, 0.05, {16, 16, 24}, 2, 20);
  models.emplace_back(water, resolve_settings(water, VarianceReduction::kAuto));
  EXPECT_EQ(models[1].view().estimator, Estimator::kKermaAtSites);
  EXPECT_EQ(models[3].view().estimator, Estimator::kTrackLength);
  return models;
}

// Past 2³², where a 32-bit history number would wrap.
constexpr std::uint64_t kFirst = (std::uint64_t{1} << 32) - 1000;

TEST(CpuBackend, SameBitsForAnyThreadsAndSplit) {
  for (const Model& model : models_of_every_estimator()) {
    const DoseTally whole = tally_of(*make_cpu_backend(model, 1), {{kFirst, 3000}});
    EXPECT_GT(total(whole.voxels).sum.value(), 0);
    EXPECT_TRUE(whole == tally_of(*make_cpu_backend(model, 5), {{kFirst + 1001, 1999}, {kFirst, 1001}}));
    EXPECT_FALSE(whole == tally_of(*make_cpu_backend(model, 1), {{kFirst, 1000}, {0, 2000}}));
  }
}

using GpuBackend = GpuTest;

TEST_F(GpuBackend, SameBitsForAnyLaunchShapeAndSplit) {
  for (const Model& model : models_of_every_estimator()) {
    const DoseTally whole = tally_of(*make_cuda_backend(model), {{kFirst, 300'000}});
    EXPECT_GT(total(whole.voxels).sum.value(), 0);
    // The last must grow its spill area and its stacks several times.
    for (const LaunchShape shape : {LaunchShape{27, 32},
                                    {1000, 96},
                                    {.shared_bytes = 64 << 10},
                                    {.shared_bytes = 100 << 10},
                                    {64, 0, 1, 1}}) {
      EXPECT_TRUE(whole ==
                  tally_of(*make_cuda_backend(model, shape), {{kFirst + 33, 299'967}, {kFirst, 33}}));
    }
    EXPECT_FALSE(whole == tally_of(*make_cuda_backend(model), {{kFirst, 1000}, {0, 299'000}}));
  }
}

TEST_F(GpuBackend, ItsHighDosesGiveThePrecisionOfTheWholeTally) {
  Problem problem = beam_on_slabs(kElectron, 12);
  std::get<Beam>(problem.sources[0].shape).field = {4, 4};
  const std::unique_ptr<Backend> backend =
      make_cuda_backend(Model(problem, resolve_settings(problem, VarianceReduction::kAuto)));
  backend->run({0, 100'000});
  EXPECT_FALSE(backend->high_doses({UncertaintyTarget::kMinDensity, 1e-6})) << "they are too many to pay";
  const UncertaintyTarget target{.uncertainty = 0.01, .threshold = 0.2};
  const std::vector<TallyEntry> high = backend->high_doses({UncertaintyTarget::kMinDensity, target.threshold})
                                           .value_or(std::vector<TallyEntry>{});
  const Precision whole = measure_precision(target, problem, tally_of(*backend, {}), {100'000, 1000});
  const Precision part = measure_precision(target, problem, high, {100'000, 1000}).value_or(Precision{});
  EXPECT_LT(whole.uncertainty, 0.1);
  EXPECT_EQ(part.uncertainty, whole.uncertainty);
  EXPECT_EQ(part.unseen, whole.unseen);
}

TEST(Precision, OfAListOfEntriesIsThatOfTheWholeTally) {
  const Problem problem = beam_on_slabs(kElectron, 12);
  const Model model(problem, resolve_settings(problem, VarianceReduction::kAuto));
  const DoseTally tally = tally_of(*make_cpu_backend(model, 1), {{0, 2000}});
  std::vector<TallyEntry> entries;
  for (std::uint32_t index = 0; index < tally.voxels.size(); ++index) {
    if (tally.voxels[index].sum != WideSum{}) entries.push_back({tally.voxels[index], index});
  }
  std::ranges::shuffle(entries, std::mt19937(1));
  const TallyScale scale{tally.histories, 1000, model.view().scale.units_per_mev};
  for (const UncertaintyTarget& target :
       {UncertaintyTarget{.uncertainty = 0.01, .threshold = 0.3},
        UncertaintyTarget{.region = UncertaintyTarget::Region::kIsodose, .isodose = 5e-11}}) {
    const Precision whole = measure_precision(target, problem, tally, scale);
    const Precision listed = measure_precision(target, problem, entries, scale).value_or(Precision{});
    EXPECT_LT(whole.uncertainty, 0.5);
    EXPECT_EQ(listed.uncertainty, whole.uncertainty);
    EXPECT_EQ(listed.unseen, whole.unseen);
  }
}

/// Over the voxels above a twentieth of the maximum, two runs differ as their uncertainties say they should.
void expect_noise_only(const RunResult& a, const RunResult& b) {
  const float floor = std::ranges::max(b.dose) / 20;
  double squares = 0;
  double largest = 0;
  double voxels = 0;
  for (std::size_t i = 0; i < a.dose.size(); ++i) {
    // Voxels with few scores, in air, are far from normal.
    if (b.dose[i] < floor || std::max(a.uncertainty[i], b.uncertainty[i]) > 0.1f) continue;
    const double z =
        (a.dose[i] - b.dose[i]) / std::hypot(a.dose[i] * a.uncertainty[i], b.dose[i] * b.uncertainty[i]);
    squares += z * z;
    largest = std::max(largest, std::abs(z));
    ++voxels;
  }
  const double rms = std::sqrt(squares / voxels);
  std::printf("%.0f voxels differ by %.3f standard deviations rms, %.2f at most\n", voxels, rms, largest);
  EXPECT_GT(voxels, 300);
  EXPECT_NEAR(rms, 1, 4 * std::sqrt(3 / (2 * voxels)));  // tracks correlate some three voxels
  EXPECT_LT(largest, 5);
}

TEST_F(GpuBackend, AgreesWithTheCpuVoxelByVoxel) {
  for (const auto& [particle, energy] :
       {std::pair{kPhoton, 6.0}, {kPhoton, 0.06}, {kElectron, 10.0}, {kPositron, 10.0}}) {
    Problem problem = beam_on_slabs(particle, energy);
    problem.histories = particle == kPhoton ? 20'000'000 : 1'000'000;
    const RunResult cpu = *simulate(problem, {BackendChoice::kCpu, 0, VarianceReduction::kOff});
    problem.seed = 2;
    problem.histories *= 10;
    expect_noise_only(cpu, *simulate(problem, {BackendChoice::kCuda, 0, VarianceReduction::kOff}));
  }
}

using Simulation = OnBackend;

TEST_P(Simulation, VarianceReductionChangesOnlyTheNoise) {
  for (const double energy : {0.05, 6.0}) {
    Problem problem = beam_on_slabs(kPhoton, energy);
    problem.histories = histories(2'000'000);
    const RunResult analogue = run(problem);
    problem.seed = 3;
    problem.histories /= 2;
    const RunResult reduced = run(problem, VarianceReduction::kAuto);
    EXPECT_FALSE(reduced.settings.analogue());
    expect_noise_only(analogue, reduced);
    // A history deposits no more than the source's energy, which bounds the variance of each run.
    const double sigma =
        std::sqrt(1.5 * energy * analogue.energy.deposited / static_cast<double>(problem.histories));
    EXPECT_NEAR(reduced.energy.deposited, analogue.energy.deposited, 4 * sigma);
  }
}

TEST_P(Simulation, ConservesEnergyInRandomProblems) {
  std::mt19937 random(7);
  const auto between = [&](double low, double high) {
    return low * std::pow(high / low, std::uniform_real_distribution<>()(random));
  };
  for (int trial = 0; trial < 18; ++trial) {
    SCOPED_TRACE(trial);
    const double energy = trial < 3 ? kMinEnergy : (trial < 6 ? kMaxEnergy : between(kMinEnergy, kMaxEnergy));
    const double spacing = between(0.01, 30);
    Problem problem =
        beam_on_water(static_cast<ParticleKind>(trial % 3), energy, {5, 7, 9}, spacing, 6 * spacing);
    add_slab(problem,
             trial % 2 == 0 ? "lead" : builtin_materials()[random() % builtin_materials().size()].name, 0, 2);
    add_slab(problem, "air", 4, 5);
    problem.sources.push_back(
        {kElectron, {{kMinEnergy, energy}, {1}}, PointEmitter{{0, 0, 4 * spacing}}, 0.3});
    problem.histories = histories(1000);
    const RunResult result = run(problem);

    const auto [emitted, deposited, escaped] = result.energy;
    EXPECT_GT(deposited, 0);
    EXPECT_NEAR((deposited + escaped) / emitted, 1, 1e-5);
    double joules = 0;
    for (std::size_t i = 0; i < result.dose.size(); ++i) joules += result.dose[i] * problem.phantom->mass(i);
    EXPECT_NEAR(joules / kJoulePerMeV / deposited, 1, 1e-6);
  }
}

TEST_P(Simulation, AHotVoxelKeepsItsDoseAsTheRunGrows) {
  Problem problem = beam_on_water(kElectron, 0.002, {3, 3, 3}, 10, 1);
  problem.sources[0].shape = PointEmitter{{0, 0, 15}};
  problem.transport.photon_cutoff = 0.01;
  for (const std::uint64_t count : {std::uint64_t{10}, histories(1'000'000)}) {
    problem.histories = count;
    const RunResult result = run(problem);
    EXPECT_NEAR(result.dose[13] / (0.002 * kJoulePerMeV / 1e-3), 1, 1e-6);
    EXPECT_LT(result.uncertainty[13], 1e-4);
    EXPECT_EQ(result.uncertainty[0], 1);
  }
}

TEST_P(Simulation, DoseToWaterIsDoseToMediumTimesTheStoppingPowerRatio) {
  Problem problem = beam_on_water(kPhoton, 1, {30, 30, 30}, 2, 50);
  problem.sources[0].spectrum = {{0.1, 1, 2, 3, 4, 6}, {38, 31, 16, 9, 6}};  // about 6 MV
  add_slab(problem, "bone", 12, 22);
  problem.histories = histories(200'000);
  const RunResult medium = run(problem);
  problem.dose_quantity = DoseQuantity::kToWater;
  const RunResult water = run(problem);  // the same histories
  const auto ratio_in_layer = [&](std::size_t z) {
    const auto sum = [&](const RunResult& result) {
      return std::reduce(&result.dose[900 * z], &result.dose[900 * (z + 1)], 0.0);
    };
    return sum(water) / sum(medium);
  };
  // The ratio changes little with energy, so an electron of 1 MeV stands for the beam's.
  const auto stopping = [](const Material& material) {
    return CollisionStoppingPower(material, material.density)(kElectron, 1);
  };
  const double expected = stopping(problem.materials[0]) / stopping(problem.materials[1]);
  std::printf("water %.5f, bone %.4f, stopping powers at 1 MeV %.4f\n", ratio_in_layer(6), ratio_in_layer(17),
              expected);
  EXPECT_NEAR(ratio_in_layer(6), 1, 1e-5);
  EXPECT_NEAR(ratio_in_layer(17) / expected, 1, 0.01);
  EXPECT_NEAR(water.energy.deposited / medium.energy.deposited, 1, 1e-5);
}

TEST_P(Simulation, AFaultFailsTheRun) {
  Problem problem = beam_on_water(kElectron, 1, {4, 4, 4}, 2, 4);
  const TransportSettings settings = resolve_settings(problem, VarianceReduction::kOff);
  problem.sources[0].shape = Beam{{0, 0, 1}, {0, 0, 0}, {0, 0}, {}};  // which input refuses
  const Model model(problem, settings);
  EXPECT_THAT([&] { backend(model)->run({0, 100}); }, ThrowsMessage<RunFault>(HasSubstr("lost")));
}

TEST_P(Simulation, StopsWhenProgressSaysSo) {
  Problem problem = beam_on_water(kPhoton, 1, {4, 4, 4}, 2, 4);
  problem.histories = Problem::kMaxHistories;
  int calls = 0;
  EXPECT_FALSE(simulate(problem, {GetParam()},
                        [&](const Progress& progress) { return progress.done > 0 && ++calls < 3; }));
  EXPECT_EQ(calls, 3);
}

VOXGRAY_ON_BOTH_BACKENDS(Simulation);

TEST(History, MayBeginWithSeveralWeightedParticles) {
  const Problem problem = beam_on_slabs(kPhoton, 6);
  const Model model(problem, resolve_settings(problem, VarianceReduction::kOff));
  const TransportView view = model.view();
  for (std::uint64_t number = 0; number < 300; ++number) {
    PlainSink sink(view);
    sink.push({{8, 8, 5}, {0, 0, 1}, 3, 0.25f, kPositron, true});
    sink.push({{8, 8, 15.5f}, {1, 0, 0}, 0.08f, 2, kPhoton, true});
    const float escaped = run_history(view, number, sink);
    const double emitted = sink.emitted + 0.25 * (3 + 2 * kElectronMass) + 2 * 0.08;
    EXPECT_NEAR(std::reduce(sink.sums.begin(), sink.sums.end()) + escaped, emitted, 1e-5 * emitted);
  }
}

}  // namespace
}  // namespace voxgray
