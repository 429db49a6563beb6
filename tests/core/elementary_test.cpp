#include "core/elementary.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

namespace voxgray {
namespace {

/// The greatest error(x) of the floats from `first` to `last`, which have one sign. It tries one in 101.
template <class Error>
double worst(float first, float last, Error error) {
  const std::uint32_t end = float_bits(last);
  double found = error(last);
  for (std::uint32_t bits = float_bits(first); bits < end; bits += 101) {
    const double here = error(float_from_bits(bits));
    if (!(here <= found)) found = std::isnan(here) ? INFINITY : here;
  }
  return found;
}

double relative_error(double value, double exact) {
  return value == exact ? 0 : std::abs(value / exact - 1);
}

TEST(Elementary, LogarithmsHaveTheStatedError) {
  const auto binary = [](float x) { return relative_error(binary_log(x), std::log2(double{x})); };
  const auto natural = [](float x) { return relative_error(natural_log(x), std::log(double{x})); };
  for (const auto& [first, last] :
       {std::pair{0x1p-126f, 0x1p-125f}, {0x1p-25f, 0x1p16f}, {0x1p126f, 0x1p127f}}) {
    EXPECT_LT(worst(first, last, binary), 3e-7);
    EXPECT_LT(worst(first, last, natural), 4e-7);
  }
  EXPECT_EQ(binary_log(1.0f), 0);
  EXPECT_EQ(binary_log(0.0f), -127);
}

TEST(Elementary, PowersHaveTheStatedError) {
  const auto binary = [](float x) { return relative_error(binary_exp(x), std::exp2(double{x})); };
  const auto natural = [](float x) {
    return relative_error(natural_exp(x), std::exp(double{x})) / (2 + std::abs(x));
  };
  EXPECT_LT(worst(1e-8f, 127, binary), 2e-7);
  EXPECT_LT(worst(-1e-8f, -100, binary), 2e-7);
  EXPECT_LT(worst(1e-8f, 88, natural), 1e-7);
  EXPECT_LT(worst(-1e-8f, -69, natural), 1e-7);
  EXPECT_EQ(binary_exp(0.0f), 1);
  EXPECT_EQ(binary_exp(-INFINITY), 0x1p-100f);
}

TEST(Elementary, SinesHaveTheStatedError) {
  EXPECT_LT(
      worst(1e-9f, kPiF / 2, [](float x) { return relative_error(precise_sine(x), std::sin(double{x})); }),
      3e-7);
  const auto on_circle = [](float turn) {
    const double angle = 2 * kPi * turn - kPi;
    const auto [cosine, sine] = point_on_circle(turn);
    return std::max(std::abs(cosine - std::cos(angle)), std::abs(sine - std::sin(angle)));
  };
  EXPECT_LT(worst(1e-10f, 1, on_circle), 4e-7);
}

}  // namespace
}  // namespace voxgray
