#include "analysis/gamma.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "analysis/gamma_cell.hpp"
#include "core/errors.hpp"

namespace voxgray {
namespace {

template <class Field>
DoseMap sampled(const BinEdges& edges, Field field) {
  DoseMap map;
  map.edges = edges;
  for (std::size_t bin = 0; bin < edges.count(); ++bin)
    map.dose.push_back(static_cast<float>(field(edges.centre(bin))));
  return map;
}

BinEdges even(Index3 size, Vec3d spacing, Vec3d origin) {
  return BinEdges::of({size, spacing, origin});
}

DoseMap uniform(const BinEdges& edges, double dose) {
  return sampled(edges, [&](Vec3d /*point*/) { return dose; });
}

/// A place between the centres along one axis.
struct Probe {
  double position;
  std::size_t below, above;
  double share;
};

std::vector<Probe> probes(const std::vector<double>& edges, int steps) {
  const auto centre = [&](std::size_t i) { return (edges[i] + edges[i + 1]) / 2; };
  std::vector<Probe> all{{centre(0), 0, 0, 0}};
  for (std::size_t i = 0; i + 2 < edges.size(); ++i) {
    for (int step = 1; step <= steps; ++step) {
      const double share = static_cast<double>(step) / steps;
      all.push_back({std::lerp(centre(i), centre(i + 1), share), i, i + 1, share});
    }
  }
  return all;
}

/// By trying `steps` places a cell along each axis, with a dose criterion of 1.
std::vector<double> exhaustive(const DoseMap& reference, const DoseMap& evaluated, double distance,
                               int steps) {
  const BinEdges& edges = evaluated.edges;
  std::vector<Vec3d> points;
  for (std::size_t bin = 0; bin < reference.dose.size(); ++bin) points.push_back(reference.edges.centre(bin));
  std::vector<double> best(points.size(), kGammaCap * kGammaCap);
  const auto xs = probes(edges.axes[0], steps);
  for (const Probe& z : probes(edges.axes[2], steps)) {
    for (const Probe& y : probes(edges.axes[1], steps)) {
      for (const Probe& x : xs) {
        const auto row = [&](std::size_t j, std::size_t k) {
          const float* first = &evaluated.dose[edges.size(0) * (j + edges.size(1) * k)];
          return (1 - x.share) * first[x.below] + x.share * first[x.above];
        };
        const auto plane = [&](std::size_t k) {
          return (1 - y.share) * row(y.below, k) + y.share * row(y.above, k);
        };
        const double dose = (1 - z.share) * plane(z.below) + z.share * plane(z.above);
        for (std::size_t bin = 0; bin < points.size(); ++bin) {
          const Vec3d apart = Vec3d{x.position, y.position, z.position} - points[bin];
          const double difference = dose - reference.dose[bin];
          best[bin] =
              std::min(best[bin], dot(apart, apart) / (distance * distance) + difference * difference);
        }
      }
    }
  }
  for (double& value : best) value = std::sqrt(value);
  return best;
}

TEST(Gamma, ARampGivesTheDistanceToAPlane) {
  const Vec3d gradient{0.9, -1.7, 0.4};
  const auto ramp = [&](Vec3d point) { return 100 + dot(gradient, point); };
  const DoseMap reference = sampled(even({3, 4, 2}, {1.3, 0.7, 2.1}, {-1, -1, -1}), ramp);
  for (const double offset : {0.0, 1.0, -3.0, 5.2, 30.0}) {
    const DoseMap evaluated = sampled(even({12, 9, 8}, {2, 2.5, 3}, {-11, -10, -10}),
                                      [&](Vec3d point) { return ramp(point) + offset; });
    for (const bool local : {false, true}) {
      const Gamma gamma = gamma_index(reference, evaluated, {.local = local, .normalisation = 80});
      ASSERT_EQ(gamma.points, reference.dose.size());
      for (std::size_t bin = 0; bin < gamma.points; ++bin) {
        const double criterion = 0.02 * (local ? reference.dose[bin] : 80);
        const double exact = std::min(2.0, std::abs(offset) / std::hypot(criterion, 2 * norm(gradient)));
        EXPECT_GE(gamma.values[bin], exact - 1e-5);
        EXPECT_LE(gamma.values[bin], exact + kGammaAccuracy + 1e-5);
      }
    }
  }
}

TEST(Gamma, RoughDosesOnUnevenBinsMatchAnExhaustiveSearch) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 12; ++trial) {
    const bool flat = trial % 2 == 0;
    const double roughness = 1 + trial / 2.0;
    const auto noise = [&](Vec3d /*point*/) {
      return 50 + roughness * std::uniform_real_distribution(-1.0, 1.0)(random);
    };
    const BinEdges edges{
        {{{-1, 1, 2, 4.5}, {-2, 1, 3, 4}, flat ? std::vector{0.0, 2.0} : std::vector{-1.0, 0.5, 2.0, 4.0}}}};
    const DoseMap evaluated = sampled(edges, noise);
    const DoseMap reference = sampled(even({3, 3, flat ? 1 : 2}, {1.4, 1.6, 1.5}, {0, 0.1, 1}), noise);
    GammaSettings settings{.normalisation = 50};
    const int steps = flat ? 200 : 40;
    const std::vector<double> expected = exhaustive(reference, evaluated, 2, steps);
    const Gamma gamma = gamma_index(reference, evaluated, settings);
    EXPECT_EQ(gamma.dimensions, flat ? 2 : 3);
    settings.interpolate = false;
    const std::vector<double> at_centres = exhaustive(reference, evaluated, 2, 1);
    const Gamma coarse = gamma_index(reference, evaluated, settings);
    // The most that half a step along each axis can change the place and the dose.
    const double half_step = std::hypot(1.1, 3 * roughness) / steps;
    for (std::size_t bin = 0; bin < expected.size(); ++bin) {
      EXPECT_LE(gamma.values[bin], expected[bin] + kGammaAccuracy + 1e-6) << trial;
      EXPECT_GE(gamma.values[bin], expected[bin] - half_step) << trial;
      EXPECT_NEAR(coarse.values[bin], at_centres[bin], 1e-6) << trial;
    }
  }
}

/// The least gamma over every cell of the evaluated dose in turn, to within kGammaAccuracy.
double over_all_cells(const DoseMap& evaluated, Vec3d point, double dose, double criterion,
                      const GammaSettings& settings) {
  const BinEdges& edges = evaluated.edges;
  double best = kGammaCap * kGammaCap;
  for (std::size_t bin = 0; bin < edges.count(); ++bin) {
    GammaCell cell{};
    std::array<std::size_t, 3> steps{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::size_t i = edges.place(bin, axis),
                        span = settings.interpolate && i + 1 < edges.size(axis) ? 1 : 0;
      cell.low[axis] = (edges.middle(axis, i) - point[static_cast<int>(axis)]) / settings.distance;
      cell.high[axis] = (edges.middle(axis, i + span) - point[static_cast<int>(axis)]) / settings.distance;
      steps[axis] = span * edges.stride(axis);
    }
    for (std::size_t i = 0; i < 8; ++i) {
      const std::size_t corner = bin + i % 2 * steps[0] + i / 2 % 2 * steps[1] + i / 4 * steps[2];
      cell.corners[i] = (evaluated.dose[corner] - dose) / criterion;
    }
    if (settings.interpolate) {
      lower_gamma_in_cell(cell, best);
    } else {
      best = std::min(best, std::pow(std::hypot(cell.low[0], cell.low[1], cell.low[2]), 2) +
                                std::pow(cell.corners[0], 2));
    }
  }
  return std::sqrt(best);
}

TEST(Gamma, BlocksOfFineCellsHideNoMinimum) {
  std::mt19937 random(2);
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  std::size_t passed = 0, failed = 0;
  for (int trial = 0; trial < 48; ++trial) {
    // Volumes, planes and lines, of 6 mm or more; even, stretched or uneven.
    const std::array<Index3, 4> sizes{{{19, 17, 14}, {70, 61, 1}, {45, 4, 30}, {1, 900, 1}}};
    const Index3 size = sizes[trial % 4];
    BinEdges edges;
    for (int axis = 0; axis < 3; ++axis) {
      std::vector<double>& own = edges.axes[axis] = {size[axis] == 1 ? -3.0 : -4.0};
      for (int i = 0; i < size[axis]; ++i)
        own.push_back(own.back() +
                      (size[axis] == 1 ? 6 : (trial % 3 == 0 ? between(3, 17) : 8) / size[axis]));
    }
    const Vec3d wave{between(-1, 1), between(-1, 1), between(-1, 1)};
    const double height = between(0, 12), offset = between(-5, 5), noise = trial % 5 < 2 ? between(0, 2) : 0;
    const auto field = [&](Vec3d point) { return 50 + height * std::sin(dot(wave, point)); };
    const DoseMap evaluated = sampled(edges, [&](Vec3d point) {
      const double spike = between(0, 1) < 0.001 ? -offset : 0;
      return field(point) + offset + spike + noise * between(-1, 1);
    });
    const DoseMap reference =
        sampled(even({6, 2, 1}, {size.x == 1 ? 1e-9 : 0.7, 1.9, 1}, {size.x == 1 ? 0 : -2.0, -1, 0}), field);

    for (const bool interpolate : {false, true}) {
      const GammaSettings settings{.local = trial % 7 < 3, .normalisation = 50, .interpolate = interpolate};
      const Gamma gamma = gamma_index(reference, evaluated, settings);
      for (std::size_t bin = 0; bin < gamma.points; ++bin) {
        const double dose = reference.dose[bin];
        const double expected = over_all_cells(evaluated, reference.edges.centre(bin), dose,
                                               gamma.dose_criterion(dose), settings);
        EXPECT_NEAR(gamma.values[bin], expected, 1e-6 + (interpolate ? kGammaAccuracy : 0)) << trial;
        EXPECT_EQ(gamma.values[bin] <= 1, expected <= 1) << trial;
      }
      passed += gamma.passed_points;
      failed += gamma.points - gamma.passed_points;
    }
  }
  EXPECT_GT(std::min(passed, failed), 200U);
}

TEST(Gamma, TheVerdictIsFinerThanTheValues) {
  const auto ramp = [](Vec3d point) { return 100 + 0.05 * point.x; };
  const BinEdges edges = even({9, 1, 1}, {1, 1, 1}, {-4, 0, 0});
  const DoseMap reference = sampled(even({1, 1, 1}, {1, 1, 1}, {}), ramp);
  // At the point itself gamma is 0.12 % above its minimum, and so over 1 in both cases.
  for (const double exact : {0.9995, 1.0005}) {
    const DoseMap evaluated =
        sampled(edges, [&](Vec3d point) { return ramp(point) + exact * std::hypot(2, 0.1); });
    EXPECT_EQ(gamma_index(reference, evaluated, {}).passed(), exact < 1);
  }
}

TEST(Gamma, PointsDoNotDependOnTheCriteriaOrTheEvaluatedDose) {
  const auto peak = [](Vec3d point) { return std::exp(-dot(point, point) / 50); };
  const DoseMap reference = sampled(even({15, 15, 3}, {2, 2, 2}, {-14, -14, -2}), peak);
  const DoseMap evaluated =
      sampled(even({8, 20, 4}, {2, 1.5, 2}, {-14, -14, -3}), [&](Vec3d point) { return 1.1 * peak(point); });
  const auto expected = std::ranges::count_if(reference.dose, [](float dose) { return dose >= 0.1F; });
  std::size_t passed_before = 0;
  for (const double size : {0.01, 0.3, 1.0, 3.0}) {
    const GammaSettings settings{.dose = size / 100, .distance = size};
    const Gamma gamma = gamma_index(reference, evaluated, settings);
    EXPECT_EQ(gamma.points, expected);
    EXPECT_EQ(std::ranges::count(gamma.values, kGammaLeftOut), std::ssize(reference.dose) - expected);
    EXPECT_GE(gamma.passed_points, passed_before);
    EXPECT_GT(gamma.outside_points, 0U);
    EXPECT_FALSE(gamma.passed());
    passed_before = gamma.passed_points;
  }
  EXPECT_GT(passed_before, 0U);
}

TEST(Gamma, OuterValuesHoldUpToTheFacesOfTheGrid) {
  const DoseMap fine = uniform(even({20, 20, 20}, {1, 1, 1}, {0.5, 0.5, 0.5}), 1);
  const Gamma gamma = gamma_index(fine, uniform(even({2, 2, 1}, {10, 10, 20}, {5, 5, 10}), 1), {});
  EXPECT_EQ(gamma.outside_points, 0U);
  EXPECT_LE(std::ranges::max(gamma.values), kGammaAccuracy);
}

TEST(Gamma, LocalCriteriaCopeWithVanishingDoses) {
  const BinEdges edges = even({4, 4, 4}, {2, 2, 2}, {});
  DoseMap reference = uniform(edges, 1e-30);
  reference.dose[0] = 1;
  reference.dose[1] = 0;
  DoseMap evaluated = uniform(edges, 0);
  for (std::size_t bin = 0; bin < evaluated.dose.size(); bin += 3) evaluated.dose[bin] = 1;
  const Gamma gamma = gamma_index(reference, evaluated, {.local = true, .threshold = 0});
  EXPECT_EQ(gamma.points, 63U);
  EXPECT_TRUE(std::isfinite(gamma.mean));
}

TEST(Gamma, WhatCannotBeComparedIsRefused) {
  const BinEdges edges = even({3, 3, 3}, {2, 2, 2}, {});
  const DoseMap one = uniform(edges, 1);
  EXPECT_THROW(gamma_index(one, uniform(even({3, 3, 3}, {2, 2, 2}, {0, 300, 0}), 1), {}), InputError);
  EXPECT_THROW(gamma_index(one, uniform(edges, 100), {}), InputError);
  EXPECT_THROW(gamma_index(uniform(edges, 0), one, {}), InputError);
  EXPECT_THROW(gamma_index(one, one, {.normalisation = 20}), InputError);
  EXPECT_THROW(gamma_index(one, uniform(even({101, 101, 101}, {0.01, 0.01, 0.01}, {}), 1), {}), InputError);
  EXPECT_FALSE(gamma_index(one, uniform(edges, 0), {}).passed());
}

}  // namespace
}  // namespace voxgray
