#include "commissioning/fit.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "commissioning/least_squares.hpp"
#include "commissioning/water_kernels.hpp"
#include "io/beams/linac_file.hpp"

namespace voxgray {
namespace {

Linac generic_head() {
  return read_linac(JsonNode::parse(R"("generic-6mv")", "test"), {}).linac;
}

/// A depth dose, and half a profile along each axis.
std::vector<Curve> curves_of(const Linac& head, double side) {
  std::vector<Curve> curves{
      {Curve::Kind::kDepthDose, {}, {}}, {Curve::Kind::kProfile, {}, {}}, {Curve::Kind::kProfile, {}, {}}};
  for (const double depth : {2, 4, 6, 9, 12, 16, 25, 50, 100, 150, 220, 300})
    curves[0].points.push_back({{side, side}, 900, {0, 0, depth}});
  std::vector<double> places{0, 0.15 * side, 0.3 * side};
  for (const double from_edge : {-5, -2, -1, 0, 1, 2, 5, 20}) places.push_back(side / 2 + from_edge);
  for (const double place : places) {
    curves[1].points.push_back({{side, side}, 900, {place, 0, 100}});
    curves[2].points.push_back({{side, side}, 900, {0, 0.93 * place, 30}});
  }
  for (Curve& curve : curves) curve.measured = PencilModel(head, curve.points, 0).doses(head);
  return curves;
}

TEST(Commissioning, RecoversAnotherHeadOnFieldsThatWereLeftOut) {
  Linac hidden = generic_head();
  for (double& edge : hidden.spectrum.edges) edge *= 1.15;
  hidden.spot = {2.4, 2};
  hidden.extra_focal = {{10, 24}, {0.03, 0.035}, 0.55};
  hidden.electrons = {0.007, 1.6, 35};
  for (std::size_t i = 0; i < hidden.off_axis.radii.size(); ++i)
    hidden.off_axis.fluences[i] *= 1 + 3e-4 * hidden.off_axis.radii[i];
  std::vector<Curve> curves{{Curve::Kind::kOutputFactors, {}, {}}};
  for (const double side : {30, 100, 300}) {
    for (Curve& curve : curves_of(hidden, side)) curves.push_back(curve);
    curves[0].points.push_back({{side, side}, 900, {0, 0, 100}});
  }
  curves[0].measured = PencilModel(hidden, curves[0].points, 0).doses(hidden);

  const auto worst_gamma = [&](Linac head) {
    head.fluence_per_mu *= curves[0].measured[1] / PencilModel(head, curves[0].points, 0).doses(head)[1];
    double worst = 0;
    for (const double side : {50, 200}) {
      for (Curve& curve : curves_of(hidden, side)) {
        curve.modelled = PencilModel(head, curve.points, 0).doses(head);
        for (std::size_t i = 0; i < curve.points.size(); ++i)
          worst = std::max(worst, curve.gamma(i, 0.01, 1));
      }
    }
    return worst;
  };
  EXPECT_GT(worst_gamma(generic_head()), 2);
  EXPECT_LT(worst_gamma(fit_head(generic_head(), curves, 0)), 1);
}

TEST(Commissioning, SpreadingKeepsCubicsInTheLogarithmOfEnergy) {
  const std::vector<double>& nodes = water_kernels().photon_energies;
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const double energy =
        std::exp(std::uniform_real_distribution(std::log(nodes.front()), std::log(25.0))(random));
    std::vector<double> amounts(nodes.size());
    spread_over(nodes, energy, 1, amounts);
    for (const int power : {0, 1, 3}) {
      double sum = 0;
      for (std::size_t i = 0; i < nodes.size(); ++i) sum += amounts[i] * std::pow(std::log(nodes[i]), power);
      ASSERT_NEAR(sum, std::pow(std::log(energy), power), 1e-9);
    }
  }
}

TEST(Commissioning, LeastSquaresFollowsACurvedValley) {
  const std::vector<double> best = least_squares(
      [](const std::vector<double>& p) { return std::vector{10 * (p[1] - p[0] * p[0]), 1 - p[0]}; }, 2);
  EXPECT_NEAR(best[0], 1, 1e-4);
  EXPECT_NEAR(best[1], 1, 1e-4);
}

}  // namespace
}  // namespace voxgray
