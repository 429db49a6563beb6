#include <gtest/gtest.h>

#include <array>
#include <random>

#include "core/direction.hpp"
#include "core/lane_memory.hpp"
#include "core/random.hpp"

// These use the lanes that every processor has. tests/engine/instruction_set_test.cpp compares whole runs
// with each instruction set.
namespace voxgray {
namespace {

using Column = std::array<std::uint32_t, kLanes>;

/// Gives `function` a pack of pairs of words, and each pair alone, and expects the same bits.
template <class Function>
void expect_same_bits(Function function) {
  constexpr std::array<std::uint32_t, 8> kExtremes{0,          1,          0xffff,     0x10000,
                                                   0x7fffffff, 0x80000000, 0xffffff7f, UINT32_MAX};
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    Column a, b;
    for (int lane = 0; lane < kLanes; ++lane) {
      a[lane] = trial == 0 ? kExtremes[lane % 8] : static_cast<std::uint32_t>(random() >> (trial % 4 * 8));
      b[lane] = static_cast<std::uint32_t>(random());
    }
    using Bits = Lanes<std::uint32_t>;
    const LaneValues results(float_bits(function(std::bit_cast<Bits>(a), std::bit_cast<Bits>(b))));
    for (int lane = 0; lane < kLanes; ++lane) {
      ASSERT_EQ(results[lane], float_bits(function(a[lane], b[lane]))) << a[lane] << ' ' << b[lane];
    }
  }
}

TEST(Lanes, SampleAsSingleValuesDo) {
  expect_same_bits([](auto a, auto) { return uniform(a); });
  expect_same_bits([](auto a, auto b) { return uniform_low(a) / uniform_high(b); });
  expect_same_bits([](auto a, auto) { return exponential(a); });
  expect_same_bits([](auto a, auto) { return natural_exp(-120 * uniform(a)); });
  expect_same_bits([](auto a, auto b) {
    const auto once = deflected({0, 0, -1}, 2 * uniform(a), uniform(b));
    return dot(once, deflected(once, 2 * uniform_low(b), uniform_low(a)));
  });
}

TEST(Lanes, TreatNanAndSignedZeroAsSingleValuesDo) {
  expect_same_bits([](auto a, auto b) { return smaller(float_from_bits(a), float_from_bits(b)); });
  expect_same_bits([](auto a, auto b) { return larger(float_from_bits(b), float_from_bits(a)); });
  expect_same_bits([](auto a, auto b) { return with_sign_of(float_from_bits(b), float_from_bits(a)); });
  expect_same_bits(
      [](auto a, auto b) { return select((!(float_from_bits(a) >= 0.0f)) & (a > b), 1.0f, 2.0f); });
}

TEST(Lanes, DrawTheWordsOfRandom123) {
  const RandomKey key(0xfedcba9876543210);
  std::array<HistoryStream, kLanes> streams;
  for (std::uint32_t lane = 0; lane < kLanes; ++lane) streams[lane] = {0xfffffffdULL + lane, 1000 * lane};
  PackedStreams<Lanes<float>> packed;
  load_lanes(packed, [&](int lane) { return &streams[lane]; });
  for (int block = 0; block < 3; ++block) {
    std::array<RandomBlock, kLanes> drawn{};
    store_lanes(packed.next(key), [&](int lane) { return &drawn[lane]; });
    for (int lane = 0; lane < kLanes; ++lane) {
      using Four = std::array<std::uint32_t, 4>;
      EXPECT_EQ(std::bit_cast<Four>(drawn[lane]), std::bit_cast<Four>(streams[lane].next(key)));
    }
  }
}

}  // namespace
}  // namespace voxgray
