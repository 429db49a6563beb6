#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <numeric>

#include "core/errors.hpp"
#include "engine/model/zones.hpp"
#include "tests/engine/problems.hpp"

namespace voxgray {
namespace {

using enum ParticleKind;

TransportSettings settings_for(const Problem& problem) {
  return resolve_settings(problem, VarianceReduction::kAuto);
}

TEST(RandomStream, IsPhiloxKeyedBySeedAndHistory) {
  const RandomBlock zero = HistoryStream{}.next(0);  // Random123's known answer
  EXPECT_THAT((std::array{zero.a, zero.b, zero.c, zero.d}),
              testing::ElementsAre(0x6627e8d5U, 0xe169c58dU, 0xbc57ac4cU, 0x9b00dbd8U));
  double product = 0;
  constexpr int kPairs = 100'000;
  for (std::uint64_t i = 0; i < kPairs; ++i) {
    product += (uniform(HistoryStream{i}.next(1).a) - 0.5) * (uniform(HistoryStream{i}.next(2).a) - 0.5);
  }
  EXPECT_NEAR(12 * product / kPairs, 0, 4 / std::sqrt(kPairs)) << "neighbouring seeds are correlated";
}

TEST(Settings, FollowVoxelsAndSources) {
  const TransportSettings megavolt = settings_for(beam_on_water(kPhoton, 6, {4, 4, 4}, 2, 4));
  EXPECT_EQ(megavolt.electron_cutoff, 0.2);
  EXPECT_GT(megavolt.photon_splitting, 1);
  EXPECT_FALSE(megavolt.track_length_estimator);
  EXPECT_TRUE(settings_for(beam_on_water(kPhoton, 0.06, {4, 4, 4}, 2, 4)).track_length_estimator);

  const TransportSettings fine = settings_for(beam_on_water(kPhoton, 0.06, {4, 4, 4}, 0.1, 0.2));
  EXPECT_LT(collision_range(reference_water(), fine.electron_cutoff), 0.01 / 4);
  EXPECT_TRUE(fine.analogue());

  Problem electrons = beam_on_water(kElectron, 0.2, {4, 4, 4}, 2, 4);
  EXPECT_DOUBLE_EQ(settings_for(electrons).electron_cutoff, 0.01);
  electrons.transport.electron_cutoff = 0.1;
  EXPECT_EQ(settings_for(electrons).electron_cutoff, 0.1);
}

TEST(Settings, RefuseASourceThatMisses) {
  Problem problem = beam_on_water(kPhoton, 1, {4, 4, 4}, 2, 4);
  problem.sources.push_back(problem.sources[0]);
  std::get<Beam>(problem.sources[1].shape).direction.z = -1;
  EXPECT_THAT([&] { settings_for(problem); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("sources[1]")));
}

TEST(Zones, ReachOneVoxelPastTheirCause) {
  const Problem problem = beam_on_slabs(kPhoton, 6);
  const std::vector<Zone> zones = find_zones(*problem.phantom, fill_marks(problem, settings_for(problem)));
  const BorderedGrid grid = BorderedGrid::around(problem.phantom->grid);
  std::string column;
  for (int z = 0; z < 24; ++z)
    column += ".ig"[static_cast<int>(zones[grid.voxel_at(vector_cast<float>(Index3{8, 8, z}))])];
  //                 wwwwbbbwwwaawwwtwwwwwwww
  EXPECT_EQ(column, "i..ii.ii.gggg.iii......i");
}

}  // namespace
}  // namespace voxgray
