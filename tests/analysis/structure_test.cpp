#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <vector>

#include "analysis/dvh.hpp"
#include "core/errors.hpp"
#include "geometry/contours.hpp"
#include "geometry/mask.hpp"

namespace voxgray {
namespace {

/// From (-10, -12, -9) to (14, 18, 12) mm.
constexpr Grid kGrid{{12, 20, 7}, {2, 1.5, 3}, {-9, -11.25, -7.5}};

Contour rectangle(double x0, double y0, double x1, double y1, double z) {
  return {{x0, y0, z}, {x1, y0, z}, {x1, y1, z}, {x0, y1, z}};
}

Structure place(std::vector<Contour> contours, const std::vector<double>& slices = {}) {
  ContourStack stack = stack_contours(std::move(contours));
  set_thicknesses(stack, slices, {});
  return structure_from_contours("s", stack, kGrid);
}

/// Of unit squares on the given planes.
double height(const std::vector<double>& planes, const std::vector<double>& slices = {}) {
  std::vector<Contour> contours;
  for (const double z : planes) contours.push_back(rectangle(0, 0, 1, 1, z));
  const Structure structure = place(contours, slices);
  return structure.volume(kGrid) + structure.outside_volume;
}

void expect_box(const Structure& structure, Vec3d low, Vec3d high) {
  ASSERT_TRUE(std::ranges::adjacent_find(structure.voxels, std::greater_equal()) == structure.voxels.end());
  std::vector<float> fractions(kGrid.voxel_count());
  for (std::size_t i = 0; i < structure.voxels.size(); ++i) {
    ASSERT_TRUE(structure.fractions[i] > 0 && structure.fractions[i] <= 1);
    fractions.at(structure.voxels[i]) = structure.fractions[i];
  }
  for (std::size_t voxel = 0; voxel < fractions.size(); ++voxel) {
    const Vec3d corner = kGrid.centre(kGrid.cell(voxel)) - 0.5 * kGrid.spacing;
    double shared = 1;
    for (int axis = 0; axis < 3; ++axis) {
      shared *= std::max(
          0.0, std::min(high[axis], corner[axis] + kGrid.spacing[axis]) - std::max(low[axis], corner[axis]));
    }
    ASSERT_NEAR(fractions[voxel], shared / kGrid.voxel_volume(), 2e-3) << voxel;
  }
  const Vec3d side = high - low;
  EXPECT_NEAR((structure.volume(kGrid) + structure.outside_volume) / (side.x * side.y * side.z), 1, 1e-3);
}

TEST(Structures, BoxesFillEachVoxelByTheirOverlapAsContoursAndAsMasks) {
  std::mt19937 rng(1);
  std::uniform_real_distribution<double> start(-16, 12), step(0.3, 4);
  for (int trial = 0; trial < 100; ++trial) {
    const Grid box{{3, 4, 5}, {step(rng), step(rng), step(rng)}, {start(rng), start(rng), start(rng)}};
    const Vec3d low = box.min_corner(), high = box.max_corner();
    std::vector<Contour> contours;
    for (int z = box.size.z - 1; z >= 0; --z)
      contours.push_back(rectangle(low.x, low.y, high.x, high.y, box.centre({0, 0, z}).z));
    expect_box(place(contours), low, high);
    expect_box(structure_from_mask("s", box, std::vector<float>(box.voxel_count(), 1), kGrid), low, high);
  }
}

TEST(Structures, PolygonsKeepTheirAreaHoweverSmall) {
  for (const double radius : {0.2, 1.0, 8.0, 40.0}) {
    Contour polygon;
    const double angle = 2 * std::numbers::pi / 7;
    for (int i = 0; i < 7; ++i)
      polygon.push_back({1 + radius * std::cos(i * angle), 2 + radius * std::sin(i * angle), 0});
    const Structure structure = place({polygon}, {0, 2});
    const double whole = 7 * radius * radius * std::sin(angle);
    EXPECT_NEAR(structure.volume(kGrid) / std::min(whole, 24.0 * 30 * 2), 1, 1e-4);
    EXPECT_NEAR(structure.outside_share(kGrid), std::max(0.0, 1 - 24 * 30 * 2 / whole), 1e-4);
  }
}

TEST(Structures, HolesIslandsKeyholesAndRepeats) {
  const auto area = [](std::vector<Contour> contours) {
    return place(std::move(contours), {0, 1}).volume(kGrid);
  };
  const Contour outer = rectangle(-5, -5, 5, 5, 0), hole = rectangle(-2, -3, 2, 3, 0);
  EXPECT_NEAR(area({hole, outer}), 76, 1e-4);
  EXPECT_NEAR(area({outer, Contour(hole.rbegin(), hole.rend())}), 76, 1e-4);
  EXPECT_NEAR(area({outer, hole, rectangle(0, 0, 1, 1, 0), rectangle(7, 7, 9, 9, 0)}), 81, 1e-4);
  EXPECT_NEAR(area({outer, outer}), 100, 1e-4);
  Contour keyhole = outer;
  keyhole.insert(keyhole.end(), {outer[0], hole[0], hole[3], hole[2], hole[1], hole[0]});
  EXPECT_NEAR(area({keyhole}), 76, 1e-4);
}

TEST(Structures, ThicknessFollowsTheSlices) {
  const std::vector<double> slices{-6, -4, -2, 0, 2, 4, 6, 8};
  EXPECT_NEAR(height({0}, slices), 2, 1e-5);
  EXPECT_NEAR(height({-6, -4, 4, 6}), 8, 1e-5);              // two parts
  EXPECT_NEAR(height({-4, 0}, slices), 4, 1e-5);             // likewise
  EXPECT_NEAR(height({-4, 0, 4}, slices), 6, 1e-5);          // three
  EXPECT_NEAR(height({-4, 0, 4}), 12, 1e-5);                 // nothing shows slices between them
  EXPECT_NEAR(height({-3, -1.5, 0, 1.5}, slices), 6, 1e-5);  // on other slices
  EXPECT_NEAR(height({-4, -3, -2, 1, 4}), 10, 1e-5);         // an uneven series
  EXPECT_NEAR(height({0, 0.5, 1}, slices), 1.5, 1e-5);       // on finer ones
  ContourStack lone = stack_contours({rectangle(0, 0, 1, 1, 0)});
  set_thicknesses(lone, {}, slices);
  EXPECT_EQ(lone.slabs[0].below + lone.slabs[0].above, 2);
  EXPECT_THROW(height({0}), InputError);
  EXPECT_THROW(height({0, 40}), InputError);
}

TEST(Structures, TiltedPlanesAreShearedAndOthersRefused) {
  std::vector<Contour> contours{rectangle(-4, 0, 4, 12, -6), rectangle(-4, 0, 4, 12, -3)};
  for (Contour& contour : contours) {
    for (Vec3d& point : contour) point.z += 0.5 * point.y;
  }
  const Structure structure = place(contours);
  EXPECT_NEAR(structure.volume(kGrid), 8 * 12 * 6, 1e-3);
  std::vector<float> z(kGrid.voxel_count());
  for (std::size_t i = 0; i < z.size(); ++i) z[i] = static_cast<float>(10 + kGrid.centre(kGrid.cell(i)).z);
  EXPECT_NEAR(dose_volume_histograms({&structure, 1}, kGrid, z).structures[0].mean, 10 - 4.5 + 3, 1e-4);

  contours.push_back(rectangle(-4, 0, 4, 12, 9));
  EXPECT_THROW(stack_contours(contours), InputError);
  EXPECT_THROW(stack_contours({{{0, 0, 0}, {0, 5, 0}, {0, 5, 5}}}), InputError);
}

TEST(Dvh, AgreesWithItsDefinitions) {
  std::mt19937 rng(2);
  std::uniform_real_distribution<float> uniform(0.01F, 1);
  for (const float scale : {0.0F, 3e-15F, 70.0F}) {
    std::vector<float> dose(kGrid.voxel_count());
    for (float& value : dose) value = uniform(rng) < 0.1 ? 0 : scale * uniform(rng);
    std::vector<Structure> structures(2);
    Structure& structure = structures[0];
    for (std::uint32_t voxel = 0; voxel < dose.size(); voxel += 3) {
      structure.voxels.push_back(voxel);
      structure.fractions.push_back(uniform(rng));
    }
    const auto share_from = [&](double level) {
      double sum = 0;
      for (std::size_t i = 0; i < structure.voxels.size(); ++i)
        sum += dose[structure.voxels[i]] >= level ? structure.fractions[i] : 0;
      return sum * kGrid.voxel_volume() / structure.volume(kGrid);
    };

    const Dvh dvh = dose_volume_histograms(structures, kGrid, dose);
    const StructureDose& result = dvh.structures[0];
    for (std::size_t i = 0; i < kDoseLevels.size(); ++i) {
      EXPECT_GE(share_from(result.levels[i]), kDoseLevels[i] / 100.0);
      EXPECT_LT(share_from(std::nextafter(result.levels[i], 99)), kDoseLevels[i] / 100.0);
    }
    for (std::size_t i = 0; i < result.cumulative.size(); i += 37)
      EXPECT_NEAR(result.cumulative[i], share_from(static_cast<double>(i) * dvh.step), 1e-9);
    EXPECT_EQ(result.cumulative.back(), 0);
    const double area =
        dvh.step * std::accumulate(result.cumulative.begin() + 1, result.cumulative.end(), 0.0);
    EXPECT_NEAR(result.mean, area, dvh.step);
    EXPECT_EQ(dvh.structures[1].volume, 0);
  }
}

}  // namespace
}  // namespace voxgray
