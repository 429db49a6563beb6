#include <gmock/gmock.h>

#include <cstdlib>

#include "core/errors.hpp"
#include "tests/engine/fed_sources.hpp"
#include "tests/engine/problems.hpp"

namespace voxgray {
namespace {

using enum ParticleKind;
using testing::HasSubstr;
using testing::ThrowsMessage;

Model model_of(Problem problem, VarianceReduction reduction) {
  problem.histories = 3000;
  return {problem, resolve_settings(problem, reduction)};
}

TEST(CpuBackend, SameBitsWithEveryInstructionSet) {
  for (const auto& [particle, energy] : {std::pair{kPhoton, 10.0}, {kPhoton, 0.05}, {kPositron, 8.0}}) {
    for (const VarianceReduction reduction : {VarianceReduction::kOff, VarianceReduction::kAuto}) {
      Problem problem = beam_on_slabs(particle, energy);
      add_slab(problem, contrast_agent(79), 20, 21);
      const Model model = model_of(problem, reduction);
      if (energy < 0.1) {
        ASSERT_TRUE(model.view().majorants.has_regions);
      }
      expect_same_bits_with_every_instruction_set(model, 3000);
    }
  }
}

TEST(CpuBackend, SameBitsWithEveryInstructionSetForFedSourcesAndDoseToWater) {
  Problem problem = beam_on_slabs(kElectron, 2);
  problem.sources.push_back(small_plan({0, 0, 20}));
  problem.sources.push_back(small_phase_space(kPhoton, 1, {0, 0, -5}, 3000));
  problem.dose_quantity = DoseQuantity::kToWater;
  expect_same_bits_with_every_instruction_set(model_of(problem, VarianceReduction::kAuto), 2000);
}

/// Alone in its pack, a history meets no branch that only its neighbours need.
TEST(CpuBackend, SameBitsAloneAsInAFullPack) {
  const Model model = model_of(beam_on_slabs(kPhoton, 3), VarianceReduction::kAuto);
  const auto backend = make_cpu_backend(model, 1, usable_instruction_sets().back());
  const DoseTally together = tally_of(*backend, {{0, 300}});
  for (std::uint64_t history = 0; history < 300; ++history) backend->run({history, 1});
  EXPECT_TRUE(together == tally_of(*backend, {}));
}

TEST(CpuBackend, TakesItsInstructionSetFromTheEnvironment) {
  constexpr const char* kVariable = "VOXGRAY_INSTRUCTIONS";
  const char* const found = std::getenv(kVariable);
  const std::string before = found == nullptr ? "" : found;
  const auto name_with = [&](const char* value) {
    setenv(kVariable, value, 1);
    return choose_device({BackendChoice::kCpu, 3}).name;
  };
  EXPECT_EQ(name_with("Plain"), "3 CPU threads (plain)");
  EXPECT_THAT(name_with(""), HasSubstr(name_of(usable_instruction_sets().back())));
  EXPECT_THAT(
      [&] { name_with("mmx"); },
      ThrowsMessage<InputError>(HasSubstr("VOXGRAY_INSTRUCTIONS is \"mmx\"; this processor has plain, ")));
  setenv(kVariable, before.c_str(), 1);
}

}  // namespace
}  // namespace voxgray
