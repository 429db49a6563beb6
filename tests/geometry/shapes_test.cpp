#include "geometry/shapes.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/constants.hpp"

namespace voxgray {
namespace {

using testing::ElementsAre;

constexpr Fill kWater{0, 1};
constexpr Fill kBone{1, 1.9};
constexpr Fill kLung{2, 0.26};

std::size_t painted(const Grid& grid, const Solid& solid) {
  return paint_phantom(grid, kWater, {{solid, kBone}}).painted.at(0);
}

TEST(Shapes, BoxLandsOnItsVoxelsInAnUnevenGrid) {
  const Grid grid{{4, 5, 6}, {1, 2, 3}, {10, 20, 30}};
  const Phantom phantom = paint_phantom(grid, kWater, {{Box{{10.5, 25, 41}, {11.5, 27, 43}}, kBone}}).phantom;
  for (std::size_t voxel = 0; voxel < grid.voxel_count(); ++voxel) {
    EXPECT_EQ(phantom.density(voxel), voxel == 1 + 4 * (3 + 5 * 4) ? 1.9 : 1) << voxel;
  }
}

TEST(Shapes, CentresOnTheSurfaceBelongDespiteRounding) {
  const Grid grid{{10, 1, 1}, {0.1, 1, 1}, {0, 0, 0}};
  EXPECT_EQ(painted(grid, Box{{0.3, -1, -1}, {0.7, 1, 1}}), 5);
  EXPECT_EQ(painted(grid, Sphere{{0.5, 0, 0}, 0.2}), 5);
  EXPECT_EQ(painted(grid, Cylinder{{0.3, 0, 0}, {0.7, 0, 0}, 1}), 5);
}

TEST(Shapes, LaterShapesWinAndOnlyFillsInUseRemain) {
  const Grid grid{{4, 1, 1}, {1, 1, 1}, {0, 0, 0}};
  const auto span = [](double low, double high) { return Box{{low, -1, -1}, {high, 1, 1}}; };
  const Painting painting = paint_phantom(grid, kWater,
                                          {{span(1, 2), {3, 4.5}},
                                           {span(0, 3), kBone},
                                           {span(2, 2), kLung},
                                           {span(3, 9), kBone},
                                           {span(7, 9), kWater}});
  EXPECT_THAT(painting.painted, ElementsAre(0, 2, 1, 1, 0));
  EXPECT_THAT(painting.phantom.fills, ElementsAre(kBone, kLung));
  EXPECT_THAT(painting.phantom.voxels, ElementsAre(0, 0, 1, 0));
}

// At a random offset from the grid, the expected number of centres in a solid is its volume in voxels.
TEST(Shapes, RandomSolidsHaveTheirVolumeOnAverage) {
  const Grid grid{{60, 50, 40}, {1, 1.25, 1.5}, {-30, -30, -30}};
  std::mt19937 random(5);
  std::uniform_real_distribution<double> uniform(-5, 5);
  const auto point = [&] { return Vec3d{uniform(random), uniform(random), uniform(random)}; };
  constexpr int kTrials = 100;
  for (const bool round : {true, false}) {
    double sum = 0;
    double squares = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      const Vec3d start = point();
      const Solid solid =
          round ? Solid(Sphere{start, 7}) : Cylinder{start, start + 15.0 * normalized(point()), 7};
      const double volume = kPi * 49 * (round ? 28.0 / 3 : 15);
      const double error = static_cast<double>(painted(grid, solid)) * grid.voxel_volume() / volume - 1;
      sum += error;
      squares += error * error;
    }
    EXPECT_LT(std::sqrt(squares / kTrials), 0.02);
    EXPECT_LT(std::abs(sum), 4 * std::sqrt(squares));
  }
}

}  // namespace
}  // namespace voxgray
