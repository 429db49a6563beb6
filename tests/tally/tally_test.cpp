#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>

#include "tally/dose_tally.hpp"
#include "tally/history_buffer.hpp"
#include "tally/packing.hpp"
#include "tests/tally/made_up_histories.hpp"

namespace voxgray {
namespace {

TEST(Packing, KeepsSumsOfAnyLengthAndRunsOfEmptyEntries) {
  std::mt19937_64 random(5);
  const auto any_sum = [&] {
    const std::uint64_t bits = random() % 121;
    return bits > 64 ? WideSum{random(), random() >> (128 - bits)}
                     : WideSum{bits == 0 ? 0 : random() >> (64 - bits), 0};
  };
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<VoxelSums> sums;
    for (int part = 0; part < 6; ++part) {
      sums.push_back({any_sum(), any_sum()});
      if (random() % 2 == 0) sums.resize(sums.size() + 254 + random() % 5);
    }
    std::string bytes;
    pack_sums(sums, bytes);
    std::vector<VoxelSums> back(sums.size());
    ASSERT_TRUE(add_packed_sums(bytes, back));
    ASSERT_TRUE(back == sums);
    EXPECT_FALSE(add_packed_sums(bytes.substr(0, bytes.size() - 1), back));
    EXPECT_FALSE(add_packed_sums(bytes, std::span(back).subspan(1)));
  }
}

TEST(HistoryBuffer, EqualsAMapForEachHistory) {
  for (const MadeUpHistories histories :
       {MadeUpHistories{1000, 5, 30}, {5000, 2000, 3000}, {90, 9000, 12000}, {1, 1, 20}}) {
    MapTally expected(histories);
    std::vector<VoxelSums> sums(histories.voxels);
    HistoryBuffer buffer(sums);
    for (std::uint64_t history = 0; history < 300; ++history) {
      expected.add(history);
      std::vector<Deposit> deposits;
      for (std::uint32_t i = 0; i < histories.length(history); ++i) {
        const auto [voxel, units] = histories.hop(history, i);
        deposits.push_back({voxel, units});
      }
      ASSERT_TRUE(buffer.add_history(deposits));
      if (history % 3 == 0) buffer.step();
    }
    buffer.flush();
    EXPECT_TRUE(sums == expected.sums());
  }
}

TEST(HistoryBuffer, ReportsATotalThatOverflows) {
  std::vector<VoxelSums> sums(1);
  HistoryBuffer buffer(sums);
  const Deposit large{0, 3'000'000'000};
  EXPECT_TRUE(buffer.add_history(std::vector{large}));
  EXPECT_TRUE(buffer.add_history(std::vector{large}));
  EXPECT_FALSE(buffer.add_history(std::vector{large, large}));
}

TEST(HistoryBuffer, CarriesPastSixtyFourBits) {
  std::vector<VoxelSums> sums(1);
  HistoryBuffer buffer(sums);
  for (int history = 0; history < 1024; ++history) {
    ASSERT_TRUE(buffer.add_history(std::vector{Deposit{0, 1U << 31}}));
  }
  buffer.flush();
  EXPECT_EQ(sums[0].sum.value(), 0x1p41);
  EXPECT_EQ(sums[0].squares.value(), 0x1p72);
}

TEST(FixedPointSquare, IsCloseToTheSquareAndCannotOverflowALaunch) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100'000; ++trial) {
    const auto total = trial == 0 ? UINT32_MAX : static_cast<std::uint32_t>(random() >> (trial % 32));
    const double exact = square(static_cast<double>(total));
    EXPECT_NEAR(WideSum::square_of(total).value(), exact, total < kLeastRoundedTotal ? 0 : exact / 512);
    const std::uint64_t multiple = total < kLeastRoundedTotal ? 1 : std::uint64_t{1} << kSquareShift;
    EXPECT_EQ(tallied_square(total) % multiple, 0U);
    EXPECT_LE(tallied_square(total) / multiple, UINT64_MAX / kMaxLaunchHistories);
  }
}

TEST(EnergyScale, HoldsAHistoryAndNothingAbsurd) {
  for (const double energy : {0.001, 0.06, 1.0, 6.0, 51.022}) {
    const EnergyScale scale = EnergyScale::for_histories_up_to(energy);
    const auto single = static_cast<float>(energy);
    EXPECT_TRUE(scale.holds(3.99f * single));
    EXPECT_NEAR(scale.units(single) / scale.units_per_mev, energy, 1e-7 * energy);
    EXPECT_FALSE(scale.holds(8.01f * single));
    EXPECT_FALSE(scale.holds(-1e-9f));
    EXPECT_FALSE(scale.holds(std::numeric_limits<float>::quiet_NaN()));
  }
}

TEST(RelativeUncertainty, IsTheStandardErrorOverTheMean) {
  // Totals 1, 2, 3 and 0: mean 1.5, sample variance 5/3.
  EXPECT_DOUBLE_EQ(relative_uncertainty({{6, 0}, {14, 0}}, 4), std::sqrt(5.0 / 3 / 4) / 1.5);
  EXPECT_EQ(relative_uncertainty({{8, 0}, {16, 0}}, 4), 0);
  EXPECT_EQ(relative_uncertainty({}, 4), 1);
  EXPECT_EQ(relative_uncertainty({{5, 0}, {25, 0}}, 1), 1);
}

}  // namespace
}  // namespace voxgray
