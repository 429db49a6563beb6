#include "analysis/dose_summary.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace voxgray {
namespace {

/// Five voxels along y; the second is air.
Phantom phantom_with_air() {
  return {{{1, 5, 1}, {1, 2, 3}, {10, 20, 30}}, {{0, 0.1}, {1, 0.0012}}, {0, 1, 0, 0, 0}};
}

TEST(DoseSummary, LeavesOutAirAndVoxelsUpToHalfTheMaximum) {
  const std::vector<float> dose{3, 100, 4, 2, 0};
  const std::vector<float> uncertainty{0.125F, 0.9F, 0.375F, 0.5F, 1};
  const auto summary = summarize_dose(phantom_with_air(), dose, uncertainty);
  ASSERT_TRUE(summary);
  EXPECT_EQ(summary->maximum, 4);
  EXPECT_EQ(summary->position, (Vec3d{10, 24, 30}));
  EXPECT_EQ(summary->mean_uncertainty, 0.25);
}

TEST(DoseSummary, IsEmptyWhenOnlyAirHasDose) {
  const std::vector<float> dose{0, 100, 0, 0, 0};
  EXPECT_FALSE(summarize_dose(phantom_with_air(), dose, std::vector<float>(5, 1)));
}

}  // namespace
}  // namespace voxgray
