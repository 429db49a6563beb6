// Jagged, crossing and numerous contours, against plain methods that are slow for them.

#include "geometry/contours.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "geometry/contour_edge_order.hpp"
#include "geometry/contour_strips.hpp"

namespace voxgray {
namespace {

/// From (0, 0, 0) to (20, 12, 3) mm, so that millimetres are voxels.
constexpr Grid kGrid{{20, 12, 3}, {1, 1, 1}, {0.5, 0.5, 0.5}};

double between(std::mt19937& random, double low, double high) {
  return std::uniform_real_distribution(low, high)(random);
}

Contour rectangle(double x, double y, double width, double height, double z = 0) {
  return {{x, y, z}, {x + width, y, z}, {x + width, y + height, z}, {x, y + height, z}};
}

/// The covered area of each voxel of a layer, and last the whole area, by finding every edge in every strip.
std::vector<double> areas_strip_by_strip(const std::vector<Contour>& contours) {
  std::vector<double> borders, areas(kGrid.size.x * kGrid.size.y + 1);
  for (int i = 0; i <= 8 * kGrid.size.y; ++i) borders.push_back(i / 8.0);
  for (const Contour& contour : contours) {
    for (const Vec3d& point : contour) borders.push_back(point.y);
  }
  std::ranges::sort(borders);
  for (std::size_t strip = 1; strip < borders.size(); ++strip) {
    const double height = borders[strip] - borders[strip - 1], y = borders[strip - 1] + height / 2;
    std::vector<double> xs;
    for (const Contour& contour : contours) {
      Vec3d a = contour.back();
      for (const Vec3d& b : contour) {
        if ((a.y < y) != (b.y < y)) xs.push_back(a.x + (b.x - a.x) * (y - a.y) / (b.y - a.y));
        a = b;
      }
    }
    std::ranges::sort(xs);
    for (std::size_t i = 1; i < xs.size(); i += 2) {
      areas.back() += height * (xs[i] - xs[i - 1]);
      if (y < 0 || y >= kGrid.size.y) continue;
      for (int x = std::max(0, static_cast<int>(xs[i - 1])); x < kGrid.size.x && x < xs[i]; ++x) {
        areas[kGrid.index({x, static_cast<int>(y), 0})] +=
            height * (std::min<double>(xs[i], x + 1) - std::max<double>(xs[i - 1], x));
      }
    }
  }
  return areas;
}

/// A comb that reaches beyond the grid on all sides. It has enough teeth to be swept.
Contour comb(std::mt19937& random, double slant, double scatter) {
  constexpr int kPoints = 900;
  Contour contour;
  for (int i = 0; i < kPoints; ++i) {
    const double y = i % 2 == 0 ? between(random, -2, 3) : between(random, 9, 14);
    contour.push_back({-2 + 24.0 * i / kPoints + slant * (y - 6) + between(random, 0, scatter), y, 0});
  }
  return contour;
}

/// Contours of each kind that the sweep must get right. They all cross the comb.
std::vector<Contour> awkward_contours(std::mt19937& random, int trial) {
  std::vector<Contour> contours{
      comb(random, between(random, -1, 1), trial % 4 == 3 ? 3 : 0.02 * (trial % 4))};
  for (int i = 0; i < 3; ++i) {
    contours.push_back(
        rectangle(std::round(between(random, -2, 18)), std::round(between(random, -2, 10)), 4, 3));
  }
  contours.emplace_back(contours.back().rbegin(), contours.back().rend());             // cancels one
  contours.emplace_back(contours[0].begin() + 100, contours[0].begin() + 140);         // shares edges
  contours.push_back({{-5, 4.01, 0}, {25, 4.02, 0}, {between(random, 0, 20), 7, 0}});  // nearly along x
  if (trial % 3 == 0) {  // as in a file with two decimals
    for (Vec3d& point : contours[0])
      point = {std::round(100 * point.x) / 100, std::round(100 * point.y) / 100, 0};
  }
  return contours;
}

TEST(Contours, JaggedAndCrossingOnesCoverWhatEachStripShows) {
  std::mt19937 random(1);
  int swept_whole = 0, swept_in_part = 0;
  for (int trial = 0; trial < 12; ++trial) {
    const ContourStack stack{0, 0, {{0.5, 0.5, 0.5, 0, awkward_contours(random, trial)}}};
    const Structure structure = structure_from_contours("s", stack, kGrid);
    const std::vector<double> expected = areas_strip_by_strip(stack.slabs[0].contours);
    std::vector<float> fractions(expected.size() - 1);
    for (std::size_t i = 0; i < structure.voxels.size(); ++i)
      fractions.at(structure.voxels[i]) = structure.fractions[i];
    for (std::size_t voxel = 0; voxel < fractions.size(); ++voxel)
      ASSERT_NEAR(fractions[voxel], expected[voxel], 1.1e-6) << trial << " " << voxel;
    EXPECT_NEAR(structure.volume(kGrid) + structure.outside_volume, expected.back(), 1e-8) << trial;

    const Strips strips(stack.slabs[0], kGrid);
    const std::size_t swept = sweep_strips(strips, [](const EdgeStretch& /*stretch*/) {});
    swept_whole += swept == strips.size() ? 1 : 0;
    swept_in_part += swept > 0 && swept < strips.size() ? 1 : 0;
  }
  EXPECT_GT(swept_whole, 2);
  EXPECT_GT(swept_in_part, 2);
}

TEST(Contours, AJaggedOneAndItsReverseLeaveNothing) {
  std::mt19937 random(2);
  const Contour jagged = comb(random, 0.3, 0);
  const ContourStack stack{0, 0, {{0.5, 0.5, 0.5, 0, {jagged, {jagged.rbegin(), jagged.rend()}}}}};
  const Structure structure = structure_from_contours("s", stack, kGrid);
  EXPECT_TRUE(structure.voxels.empty());
  EXPECT_EQ(structure.outside_volume, 0);
}

TEST(Contours, TheOrderOfEdgesIsThatOfAPlainList) {
  std::mt19937 random(3);
  EdgeOrder order(200);
  std::vector<std::uint32_t> list;
  const auto place_of = [&](std::uint32_t edge) { return std::ranges::find(list, edge) - list.begin(); };
  for (int step = 0; step < 3000; ++step) {
    const auto edge = static_cast<std::uint32_t>(random() % 200);
    if (!order.contains(edge)) {
      const auto place = static_cast<std::ptrdiff_t>(random() % (list.size() + 1));
      order.insert(edge, [&](std::uint32_t other) { return place <= place_of(other); });
      list.insert(list.begin() + place, edge);
    } else if (step % 2 == 0 || edge == list.back()) {
      order.erase(edge);
      std::erase(list, edge);
    } else {
      order.swap_with_next(edge);
      std::iter_swap(list.begin() + place_of(edge), list.begin() + place_of(edge) + 1);
    }
    for (std::size_t i = 0; i < list.size(); ++i) {
      ASSERT_EQ(order.place(list[i]), i);
      ASSERT_EQ(order.next(list[i]), i + 1 < list.size() ? list[i + 1] : EdgeOrder::kNone);
      ASSERT_EQ(order.previous(list[i]), i > 0 ? list[i - 1] : EdgeOrder::kNone);
    }
  }
}

TEST(Contours, AGapIsClosedOnlyIfSomeIslandsLieOverEachOther) {
  std::mt19937 random(4);
  int closed = 0;
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<Contour> contours;
    for (int i = 0; i < 80; ++i)
      contours.push_back(rectangle(between(random, 0, 100), between(random, 0, 100), 1, 1, i < 40 ? 0 : 6));
    bool over_each_other = false;
    for (int pair = 0; pair < 40 * 40; ++pair) {
      const Vec3d apart = contours[pair % 40][0] - contours[40 + pair / 40][0];
      over_each_other = over_each_other || std::max(std::abs(apart.x), std::abs(apart.y)) < 1;
    }
    contours.insert(contours.end(), {contours[7], contours[50], contours[7]});
    ContourStack stack = stack_contours(contours);
    ASSERT_EQ(stack.slabs.at(0).contours.size() + stack.slabs.at(1).contours.size(), 80U);
    for (Slab& slab : stack.slabs) slab.below = slab.above = 1;
    EXPECT_EQ(close_gaps(stack), over_each_other) << trial;
    closed += over_each_other ? 1 : 0;
  }
  EXPECT_GT(std::min(closed, 100 - closed), 20);
}

TEST(Contours, TheEstimateIsNearTheNumberOfVoxels) {
  const Grid grid{{100, 120, 30}, {1, 0.8, 2}, {-50, -48, -30}};
  std::mt19937 random(5);
  for (int trial = 0; trial < 12; ++trial) {
    // Tubes and rods, which the grid cuts off, on slices that are finer or coarser than it, level or tilted.
    const double radius = between(random, 20, 60), centre = between(random, -30, 30);
    const double spacing = between(random, 0.7, 5), slope = trial % 3 == 0 ? 0.2 : 0;
    std::vector<Contour> contours;
    for (int ring = 0; ring * spacing < 100; ++ring) {
      const double own = ring % 2 == 1 && trial % 2 == 1 ? 0.8 * radius : radius;
      Contour& contour = contours.emplace_back();
      for (int i = 0; i < 30; ++i) {
        const double angle = i * std::numbers::pi / 15, y = centre + own * std::sin(angle);
        contour.push_back(
            {centre + own * std::cos(angle), y, (ring - ring % 2) * spacing / 2 - 10 + slope * y});
      }
    }
    ContourStack stack = stack_contours(contours);
    set_thicknesses(stack, {}, {});
    const auto voxels = static_cast<double>(structure_from_contours("s", stack, grid).voxels.size());
    EXPECT_NEAR(static_cast<double>(estimate_voxels(stack, grid)) / voxels, 0.95, 0.15) << trial;
  }
}

}  // namespace
}  // namespace voxgray
