#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "engine/transport/advance.hpp"
#include "geometry/regions.hpp"
#include "tests/engine/plain_sink.hpp"
#include "tests/engine/problems.hpp"

namespace voxgray {
namespace {

using enum ParticleKind;

/// Water with slabs of bone and air, and single voxels of gold and lead at random. No side is whole blocks.
Problem with_specks(double energy, int specks) {
  Problem problem = beam_on_water(kPhoton, energy, {37, 30, 43}, 2, 60);
  add_slab(problem, "bone", 4, 7);
  add_slab(problem, "air", 10, 30);
  add_slab(problem, "gold", 0, 0);
  add_slab(problem, "lead", 0, 0);
  std::vector<std::uint16_t>& voxels = edit(problem.phantom).voxels;
  std::mt19937 random(5);
  for (int speck = 0; speck < specks; ++speck) voxels[random() % voxels.size()] = 3 + speck % 2;
  return problem;
}

TEST(Regions, FillThePhantomOnceAndKeepToTheirLimit) {
  const Problem problem = with_specks(1, 100);
  const Phantom& phantom = *problem.phantom;
  const std::vector<float> sites{0.02f, 0.05f, 1e-5f, 10, 6};
  for (const std::size_t limit : {1, 50, 10'000}) {
    const Partition partition = partition_phantom(phantom, sites, 8, limit);
    EXPECT_LE(partition.regions.size(), limit);
    for (std::size_t index = 0; index < phantom.voxels.size(); index += 7) {
      const Index3 cell = phantom.grid.cell(index);
      int holders = 0;
      for (const auto& [box, most_sites] : partition.regions) {
        const Index3 past_low = cell - box.low;
        const Index3 before_high = box.high - cell;
        if (std::min({past_low.x, past_low.y, past_low.z}) < 0) continue;
        if (std::min({before_high.x, before_high.y, before_high.z}) <= 0) continue;
        ++holders;
        ASSERT_GE(most_sites, sites[phantom.voxels[index]]);
      }
      ASSERT_EQ(holders, 1);
    }
  }
}

TEST(Majorant, BoundsEveryVoxelAlsoAtAbsorptionEdges) {
  const Problem problem = with_specks(20, 100);
  const Model model(problem, resolve_settings(problem, VarianceReduction::kAuto));
  const TransportView view = model.view();
  ASSERT_TRUE(view.majorants.has_regions);
  std::mt19937 random(3);
  const auto u = [&] { return uniform(static_cast<std::uint32_t>(random())); };
  for (int trial = 0; trial < 500'000; ++trial) {
    const GridPoint point = PhotonGrid::locate(0.001f * std::pow(20'000.0f, u()));
    const Vec3 place = Vec3{u(), u(), u()} * view.grid.extent;
    if (!view.grid.contains(place)) continue;
    const VoxelType type = view.type(view.type_number(view.grid.voxel_at(place)));
    ASSERT_LE(type.mass_per_mm * view.photons.cross_sections_at(type.material, point).total,
              view.majorant_at(place, point));
  }
}

TEST(Majorant, OfWaterHasNoRegions) {
  const Problem problem = beam_on_water(kPhoton, 0.06, {40, 40, 40}, 2, 20);
  EXPECT_FALSE(
      Model(problem, resolve_settings(problem, VarianceReduction::kAuto)).view().majorants.has_regions);
}

/// The mean of the random blocks that a history draws, which counts its sites and crossings.
double work_of(const Problem& problem) {
  const Model model(problem, resolve_settings(problem, VarianceReduction::kOff));
  const TransportView view = model.view();
  PlainSink sink(view);
  constexpr int kHistories = 2000;
  double blocks = 0;
  for (int number = 0; number < kHistories; ++number) {
    History history;
    history.begin(number);
    while (history.next != Event::kHistoryEnd) advance(view, history, sink);
    blocks += history.stream.blocks_drawn;
  }
  return blocks / kHistories;
}

TEST(Majorant, SpecksOfMetalCostLittle) {
  const double without = work_of(with_specks(0.03, 0));  // one majorant for gold would cost 400 times this
  EXPECT_LT(work_of(with_specks(0.03, 2)), 1.5 * without);
  EXPECT_LT(work_of(with_specks(0.03, 100)), 3 * without);
}

/// Keeps what the present history leaves in each fill.
struct FillSink {
  PlainSink plain;
  std::vector<int> fill_of_voxel;
  std::vector<double> totals;

  void deposit(std::uint32_t voxel, double energy, float /*rounding*/) {
    totals[fill_of_voxel[voxel]] += energy;
  }
  void emit(double energy) { plain.emit(energy); }
  void push(const Particle& particle) { plain.push(particle); }
  bool pop(Particle& particle) { return plain.pop(particle); }
  static void fail(Fault fault) { PlainSink::fail(fault); }
};

/// The mean of the energy that a history leaves in each fill, and the variance of that mean.
std::vector<std::pair<double, double>> energy_by_fill(const Problem& problem, const TransportView& view,
                                                      int histories) {
  FillSink sink{PlainSink(view), std::vector<int>(view.grid.voxel_count), {}};
  for_each_voxel(problem.phantom->grid, [&](std::size_t index, std::size_t voxel) {
    sink.fill_of_voxel[voxel] = problem.phantom->voxels[index];
  });
  std::vector<std::pair<double, double>> moments(problem.phantom->fills.size());
  for (int number = 0; number < histories; ++number) {
    sink.totals.assign(moments.size(), 0);
    run_history(view, number, sink);
    for (std::size_t fill = 0; fill < moments.size(); ++fill) {
      moments[fill].first += sink.totals[fill] / histories;
      moments[fill].second += square(sink.totals[fill]) / histories;
    }
  }
  for (auto& [mean, variance] : moments) variance = (variance - square(mean)) / histories;
  return moments;
}

TEST(Majorant, RegionsChangeNoDose) {
  for (const auto& [energy, reduction] : {std::pair{0.1, VarianceReduction::kAuto},
                                          {2, VarianceReduction::kAuto},
                                          {0.4, VarianceReduction::kOff}}) {
    Problem problem = with_specks(energy, 1000);
    for (Fill& fill : edit(problem.phantom).fills) fill.density = std::min(fill.density, 2.0);
    const Model model(problem, resolve_settings(problem, reduction));
    TransportView view = model.view();
    ASSERT_TRUE(view.majorants.has_regions);
    const auto with = energy_by_fill(problem, view, 30'000);
    view.majorants.has_regions = false;
    view.key = 77;
    const auto without = energy_by_fill(problem, view, 30'000);
    for (std::size_t fill = 0; fill < with.size(); ++fill) {
      EXPECT_NEAR(with[fill].first, without[fill].first,
                  4 * std::sqrt(with[fill].second + without[fill].second))
          << energy << " MeV, fill " << fill;
    }
  }
}

}  // namespace
}  // namespace voxgray
