// Where shaped beams and scanners send their particles.
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>

#include "engine/sources/field_cone.hpp"
#include "physics/composition.hpp"
#include "tests/engine/regions.hpp"

namespace voxgray {
namespace {

constexpr double kXRayEnergy = 0.06;

Scanner tube_at(double angle) {
  return {{{kXRayEnergy, kXRayEnergy}, {1}}, {0, 0}, 100, {-40, 40}, {-40, 40}, {},
          {{{angle, angle}, {0, 0}, 1}}};
}

void add_ball(Problem& problem, Vec3d centre, double radius) {
  add_region(problem, [=](Vec3d place) { return norm(place - centre) < radius; });
}

TEST(FieldCone, HasTheSolidAnglesOfAConeAndOfAPyramid) {
  EXPECT_NEAR(FieldCone::through({-0.75, 0.75}, {-0.75, 0.75}, true).solid_angle(),
              2 * std::numbers::pi * (1 - 0.8), 1e-4);
  EXPECT_NEAR(FieldCone::through({-1, 1}, {-1, 1}, false).solid_angle(), 4 * std::numbers::pi / 6, 1e-4);
  EXPECT_NEAR(FieldCone::through({0, 1}, {-1, 0}, false).solid_angle(), std::numbers::pi / 6, 1e-4);
}

/// Against isotropic directions, of which those through the field are kept.
TEST(FieldCone, DrawsUniformlyInSolidAngleOffTheAxis) {
  std::mt19937 engine(1);
  std::uniform_real_distribution<float> draw(0, 1);
  std::normal_distribution<double> normal;
  for (const bool round : {false, true}) {
    const FieldCone cone = FieldCone::through({0.2, 1.4}, {-1.5, -0.3}, round);
    Vec3d drawn, kept;
    constexpr int kCount = 40'000;
    for (int count = 0; count < kCount;) {
      Vec3 direction;
      const float across = draw(engine);
      if (!cone.draw(across, draw(engine), direction)) continue;
      drawn = drawn + vector_cast<double>(direction);
      ++count;
    }
    for (int count = 0; count < kCount;) {
      const Vec3d direction = normalized(Vec3d{normal(engine), normal(engine), std::abs(normal(engine))});
      const double x = (direction.x / direction.z - 0.8) / 0.6, y = (direction.y / direction.z + 0.9) / 0.6;
      if ((round ? std::hypot(x, y) : std::max(std::abs(x), std::abs(y))) > 1) continue;
      kept = kept + direction;
      ++count;
    }
    constexpr double kSpread = 0.2;  // of a component, at most
    for (int i = 0; i < 3; ++i)
      EXPECT_NEAR(drawn[i] / kCount, kept[i] / kCount, 4 * kSpread * std::sqrt(2.0 / kCount));
  }
}

class XRays : public OnBackend {
 protected:
  static std::vector<MeanDose> means(Problem problem, std::uint64_t count = 300'000) {
    problem.histories = histories(count);
    const RunResult result = run(problem, VarianceReduction::kAuto);
    std::vector<MeanDose> found;
    for (std::size_t i = 0; i < problem.structures->size(); ++i)
      found.push_back(mean_dose(problem, result, i));
    return found;
  }
};

/// The face towards the tube gets far more than the others.
TEST_P(XRays, TheTubeIsInFrontAtZeroAndOnTheLeftAtNinety) {
  const std::array<Vec3d, 4> sides{{{0, -1, 0}, {1, 0, 0}, {0, 1, 0}, {-1, 0, 0}}};
  for (const int quarters : {0, 1, 2, 3, -1, 5}) {
    Problem problem = water_cube(10, 6);
    problem.sources = {{.spectrum = {}, .shape = tube_at(90.0 * quarters)}};
    for (int i = 0; i < 4; ++i) add_ball(problem, 24.0 * sides[(quarters + 4 + i) % 4], 8);
    const std::vector<MeanDose> found = means(problem);
    EXPECT_GT(found[0].value, 3 * found[2].value) << quarters;
    expect_ratio(found[1], found[3], 1, 0, 0.2);
  }
}

TEST_P(XRays, ABowTieAttenuatesAlongEachRay) {
  Problem problem = water_cube(20, 4);
  Phantom& phantom = edit(problem.phantom);
  phantom.grid.spacing.y = 0.2;  // a sheet, which scatters little
  phantom.grid.origin.y = -1.9;
  Scanner scanner = tube_at(0);
  scanner.bow_tie = {named("aluminium"), {-30, -1, 1, 30}, {2, 2, 12, 12}};
  problem.sources = {{.spectrum = {}, .shape = scanner}};
  for (const double side : {-1, 1})
    add_region(problem,
               [=](Vec3d place) { return std::abs(side * place.x - 24) < 12 && std::abs(place.z) < 8; });
  const double per_mm =
      named("aluminium").density / 10 * sum_by_mass(named("aluminium"), [](const Element& atom) {
        return atom.coherent(kXRayEnergy) + atom.incoherent(kXRayEnergy) + atom.photoelectric(kXRayEnergy);
      });
  const std::vector<MeanDose> found = means(problem, 5'000'000);
  expect_ratio(found[1], found[0], std::exp(-10 * per_mm), /*for scatter*/ 0.01, 0.1);
}

TEST_P(XRays, EachSweepHasItsShareOfTheExposure) {
  Problem problem = water_cube(10, 30);
  Scanner scanner = tube_at(0);
  scanner.source_distance = 500;
  scanner.width = {-5, 5};
  scanner.sweeps = {{{0, 720}, {-130, -110}, 1}, {{90, -270}, {130, 110}, 3}};
  problem.sources = {{.spectrum = {}, .shape = scanner}};
  for (const double side : {-1, 1}) add_region(problem, [=](Vec3d place) { return side * place.z > 90; });
  const std::vector<MeanDose> found = means(problem);
  expect_ratio(found[1], found[0], 3, /*for the other's scatter*/ 0.01);
}

/// Slow electrons leave their energy where they arrive, so the dose's moments are the beam's.
TEST_P(XRays, AShapedBeamHasItsCentreItsOutlineAndItsSpot) {
  constexpr double kSpot = 6, kSide = 0.5;
  Problem problem = beam_on_water(ParticleKind::kElectron, 0.01, {120, 120, 2}, kSide, 0);
  const Beam beam{{0, 0, -10}, {0, 0, 1}, {20, 20}, {}, 90};
  problem.sources = {
      {.spectrum = {},
       .shape = ShapedBeam{beam, {true, {4, -3}, {kSpot, 0}}, ParticleKind::kElectron, {{0.01, 0.01}, {1}}}}};
  problem.histories = histories(100'000);
  const RunResult result = run(problem);
  const Grid& grid = problem.phantom->grid;
  const Vec3d centre{3, 4, 0};  // the first side is turned to +y, and the second to -x
  double sum = 0;
  Vec3d first, second;
  for (std::size_t voxel = 0; voxel < grid.voxel_count(); ++voxel) {
    const Vec3d place = grid.centre(grid.cell(voxel)) - centre;
    const double dose = result.dose[voxel];
    sum += dose;
    first = first + dose * place;
    second = second + dose * (place * place);
  }
  const double noise = 4 / std::sqrt(static_cast<double>(problem.histories));
  const double of_disc = 100.0 / 4 + kSide * kSide / 12, of_spot = kSpot * kSpot / (8 * std::numbers::ln2);
  EXPECT_NEAR(first.x / sum, 0, 6 * noise);
  EXPECT_NEAR(first.y / sum, 0, 6 * noise);
  EXPECT_NEAR(second.x / sum / of_disc, 1, 1.5 * noise);
  EXPECT_NEAR(second.y / sum / (of_disc + of_spot), 1, 1.5 * noise);
}

VOXGRAY_ON_BOTH_BACKENDS(XRays);

}  // namespace
}  // namespace voxgray
