#pragma once

#include <algorithm>
#include <memory>
#include <string_view>

#include "engine/cpu/cpu_backend.hpp"
#include "engine/cuda/cuda_backend.hpp"
#include "engine/simulation.hpp"
#include "tests/gpu_test.hpp"

namespace voxgray {

inline Material named(std::string_view name) {
  return *std::ranges::find(builtin_materials(), name, &Material::name);
}

/// Water with 5 % by mass of another element.
inline Material contrast_agent(int atomic_number) {
  Material material = named("water");
  for (Constituent& part : material.constituents) part.mass_fraction *= 0.95;
  material.constituents.push_back({atomic_number, 0.05});
  return material;
}

/// Gives the problem a copy of a part that it shares, for the test to change before it runs.
template <class Part>
Part& edit(std::shared_ptr<const Part>& shared) {
  const auto own = std::make_shared<Part>(*shared);
  shared = own;
  return *own;
}

/// Fills the layers from `first` up to but not including `end`, along z.
inline void add_slab(Problem& problem, const Material& material, int first, int end) {
  problem.materials.push_back(material);
  Phantom& phantom = edit(problem.phantom);
  phantom.fills.push_back({static_cast<int>(problem.materials.size()) - 1, problem.materials.back().density});
  const auto layer = static_cast<std::ptrdiff_t>(phantom.grid.index({0, 0, 1}));
  std::fill(phantom.voxels.begin() + first * layer, phantom.voxels.begin() + end * layer,
            phantom.fills.size() - 1);
}

inline void add_slab(Problem& problem, std::string_view name, int first, int end) {
  add_slab(problem, named(name), first, end);
}

/// A parallel beam into the face z = 0 of a water block that is centred on the z axis.
inline Problem beam_on_water(ParticleKind particle, double energy, Index3 size, double spacing,
                             double field) {
  Problem problem;
  Phantom& phantom = edit(problem.phantom);
  phantom.grid = {size, {spacing, spacing, spacing}, (spacing / 2) * Vec3d{1.0 - size.x, 1.0 - size.y, 1}};
  phantom.voxels.resize(phantom.grid.voxel_count());
  add_slab(problem, "water", 0, size.z);
  problem.sources.push_back(
      {particle, {{energy, energy}, {1}}, Beam{{0, 0, -10}, {0, 0, 1}, {field, field}, {}}});
  return problem;
}

/// Water with slabs of bone, air and titanium: every zone, and several regions.
inline Problem beam_on_slabs(ParticleKind particle, double energy) {
  Problem problem = beam_on_water(particle, energy, {16, 16, 24}, 2, 20);
  add_slab(problem, "bone", 4, 7);
  add_slab(problem, "air", 10, 12);
  add_slab(problem, "titanium", 15, 16);
  return problem;
}

/// Calls visit(index in the grid, number in the bordered grid) for each voxel.
template <class Visit>
void for_each_voxel(const Grid& grid, Visit visit) {
  const TallyLayout layout(grid, 0, DoseQuantity::kToMedium);
  for (std::size_t index = 0; index < grid.voxel_count(); ++index) visit(index, layout.entry_of_voxel(index));
}

/// What a back end scores in these ranges.
inline DoseTally tally_of(Backend& backend, std::initializer_list<HistoryRange> ranges) {
  for (const HistoryRange range : ranges) backend.run(range);
  DoseTally tally;
  backend.hand_over(tally);
  return tally;
}

/// Expects packs of lanes to score exactly what plain code does.
inline void expect_same_bits_with_every_instruction_set(const Model& model, std::uint64_t histories) {
  const DoseTally plain = tally_of(*make_cpu_backend(model, 1, InstructionSet::kPlain), {{0, histories}});
  EXPECT_GT(plain.emitted.value(), 0);
  for (const InstructionSet set : usable_instruction_sets()) {
    if (set == InstructionSet::kPlain) continue;
    EXPECT_TRUE(plain == tally_of(*make_cpu_backend(model, 2, set), {{0, histories}})) << name_of(set);
  }
}

/// Runs on each back end, and is skipped for a GPU that is not there.
class OnBackend : public GpuTest, public testing::WithParamInterface<BackendChoice> {
 protected:
  void SetUp() override {
    if (on_gpu()) GpuTest::SetUp();
  }
  [[nodiscard]] static bool on_gpu() { return GetParam() == BackendChoice::kCuda; }

  [[nodiscard]] static std::unique_ptr<Backend> backend(const Model& model) {
    return on_gpu() ? make_cuda_backend(model, {.blocks = 64}) : make_cpu_backend(model, 2);
  }
  [[nodiscard]] static RunResult run(const Problem& problem,
                                     VarianceReduction reduction = VarianceReduction::kOff) {
    return *simulate(problem, {GetParam(), 2, reduction});
  }
  /// The GPU affords sharper tests.
  [[nodiscard]] static std::uint64_t histories(std::uint64_t on_cpu) {
    return on_gpu() ? 100 * on_cpu : on_cpu;
  }
};

inline void PrintTo(BackendChoice choice, std::ostream* stream) {
  *stream << (choice == BackendChoice::kCuda ? "Gpu" : "Cpu");
}

#define VOXGRAY_ON_BOTH_BACKENDS(Suite)                                                         \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(BackendChoice::kCpu, BackendChoice::kCuda), \
                           testing::PrintToStringParamName())

}  // namespace voxgray
