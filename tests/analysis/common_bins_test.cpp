#include "analysis/common_bins.hpp"

#include <gmock/gmock.h>

#include <random>
#include <utility>
#include <vector>

#include "core/errors.hpp"

namespace voxgray {
namespace {

using testing::ElementsAre;
using testing::FloatEq;

DoseMap along_x(std::vector<double> edges, std::vector<float> dose = {}, std::vector<float> sigma = {}) {
  return {"map", "", {{std::move(edges), {0, 1}, {0, 1}}}, std::move(dose), std::move(sigma)};
}

TEST(CommonBins, AreTheCoarserGridsWithinTheOverlapWhicheverIsTheReference) {
  const DoseMap fine = along_x({0, 1, 2, 3, 4, 5, 6, 7});
  const DoseMap coarse = along_x({-3, 1, 2, 6, 9});
  for (const CommonBins& common : {common_bins(fine, coarse), common_bins(coarse, fine)}) {
    EXPECT_THAT(common.edges.axes[0], ElementsAre(1, 2, 6));
    EXPECT_TRUE(common.aligned);
  }
}

TEST(CommonBins, JoinBinsThatAreNarrowerThanTheOtherGrids) {
  const CommonBins common =
      common_bins(along_x({0, 8, 8.5, 9, 10, 20}), along_x({0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20}));
  EXPECT_THAT(common.edges.axes[0], ElementsAre(0, 8, 10, 20));
  EXPECT_TRUE(common.aligned);
}

TEST(CommonBins, ForgiveRoundedEdgesButNotAShift) {
  const DoseMap map = along_x({0, 1, 2}, {1e6, 1});
  const CommonBins rounded = common_bins(along_x({-1e-5, 0.99999, 2.00001}), map);
  EXPECT_TRUE(rounded.aligned);
  EXPECT_THAT(average_into(map, rounded.edges).dose, ElementsAre(1e6, 1));
  EXPECT_FALSE(common_bins(along_x({0.5, 1.5, 2.5}), map).aligned);
}

TEST(CommonBins, NeedAWholeBinOfOverlap) {
  for (const double start : {1.5, 2.0, 50.0}) {
    EXPECT_THROW(common_bins(along_x({0, 1, 2}), along_x({start, start + 1})), InputError) << start;
  }
}

TEST(CommonBins, AverageDoseAndSigmaByVolume) {
  const DoseMap binned = average_into(along_x({0, 1, 4, 6}, {8, 4, 1}, {4, 0, 1}), along_x({0, 2, 6}).edges);
  EXPECT_THAT(binned.dose, ElementsAre(FloatEq(6), FloatEq(2.5)));
  EXPECT_THAT(binned.sigma, ElementsAre(FloatEq(2), FloatEq(0.5)));
}

TEST(CommonBins, AveragingBetweenRandomGridsKeepsTheIntegral) {
  std::mt19937 random(3);
  std::uniform_real_distribution<float> uniform(0.1F, 1);
  const auto random_edges = [&] {
    BinEdges edges;
    for (std::vector<double>& axis : edges.axes) {
      axis = {0};
      while (axis.back() < 2) axis.push_back(axis.back() + 0.1 * std::round(10 * uniform(random)));
      axis.push_back(4);
    }
    return edges;
  };
  for (int trial = 0; trial < 200; ++trial) {
    DoseMap map{"map", "", random_edges(), {}, {}};
    while (map.dose.size() < map.edges.count()) map.dose.push_back(uniform(random));
    ASSERT_NEAR(average_into(map, random_edges()).integral() / map.integral(), 1, 1e-6);
  }
}

}  // namespace
}  // namespace voxgray
