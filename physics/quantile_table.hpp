#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/math.hpp"

namespace voxgray {

/// A distribution that can be sampled with one random word and one read, and with no rejection loop, in which
/// a warp would wait for its unluckiest lane. It is the inverse of the cumulative distribution, as cubic
/// pieces.
///
/// Each half of the distribution is tabulated against its tail probability p, from ½ down to 2⁻²⁵, with two
/// pieces to an octave of p. So a sharp peak at one end and a long tail at the other are both resolved.
struct QuantileTable {
  template <class Real>
  struct alignas(kRowAlignment<Real, 4>) CubicOf {
    Real c0, c1, c2, c3;

    [[nodiscard]] HOST_DEVICE Real at(Real t) const { return c0 + t * (c1 + t * (c2 + t * c3)); }
  };
  using Cubic = CubicOf<float>;

  static constexpr int kOctaves = 24;
  static constexpr int kPiecesPerHalf = 2 * kOctaves;
  std::array<Cubic, std::size_t{2} * kPiecesPerHalf> pieces;  // lower and upper half in turn, tails first

  /// A sample, which is never negative. The word's lowest bit picks the half, and the word itself is 2³³ p.
  /// As a float, its exponent and the first bit of its mantissa name the piece, and the other bits are the
  /// place in that piece. With a `stretch`, the word is uniform below 2³²/stretch.
  [[nodiscard]] HOST_DEVICE float sample(std::uint32_t word, float stretch = 1) const {
    return sample_among(this, 0, word, stretch);
  }

  /// The same from `tables[table]`.
  template <Words Bits>
  [[nodiscard]] HOST_DEVICE static Float<Bits> sample_among(const QuantileTable* tables, Int<Bits> table,
                                                            Bits word, Float<Bits> stretch = 1) {
    constexpr std::uint32_t kLeastExponent = 32 - kOctaves;
    constexpr auto kLeastWord = static_cast<float>(1U << kLeastExponent);
    constexpr float kGreatestWord = 0x1.fffffep31f;  // the last float below 2³²
    const Bits bits =
        float_bits(clamped(static_cast<Float<Bits>>(word) * stretch, kLeastWord, kGreatestWord));
    const Bits piece = (bits >> (kMantissaBits - 1)) - 2 * (kExponentBias + kLeastExponent);
    const Float<Bits> t = fraction_from_bits(bits << 1);
    // The tables hold nothing but their pieces, so together they are one long row of those.
    const Bits place = static_cast<Bits>(table) * (2 * kPiecesPerHalf) + 2 * piece + (word & 1U);
    return larger(look_up(reinterpret_cast<const Cubic*>(tables), place).at(t), 0.0f);
  }

  /// The mean of `function` over the samples.
  [[nodiscard]] double mean(const std::function<double(double)>& function) const;

  /// Multiplies every sample.
  void scale(double factor);

  /// From the probability of exceeding each of the points. They ascend from zero to the largest value,
  /// where the probability is zero. It need not be normalised.
  static QuantileTable from_tail(std::span<const double> points, std::span<const double> tail);

  /// From a density, which need not be normalised and is integrated between the points.
  static QuantileTable from_density(std::span<const double> points,
                                    const std::function<double(double)>& density);
};

static_assert(sizeof(QuantileTable) == sizeof(QuantileTable::pieces));

/// Points from zero to `last` that resolve a peak at zero. They rise from `finest` by `ratio` each, until
/// they are last/even_intervals apart, and are evenly spaced from there. The callers' numbers are judgements:
/// fine enough for the samplers' chi-square tests, and quick to build.
struct Grading {
  double finest, last, ratio;
  int even_intervals;
};
std::vector<double> graded_points(Grading grading);

}  // namespace voxgray
