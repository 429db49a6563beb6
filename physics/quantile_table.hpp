#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/math.hpp"

namespace voxgray {

/// The inverse of a cumulative distribution, as cubic pieces. Each half of the distribution is cut by its
/// tail probability into two pieces an octave, down to 2⁻²⁵, so that a sharp peak and a long tail are both
/// resolved. A sample costs one random word and one read, with no rejection loop.
struct QuantileTable {
  struct alignas(16) Cubic {
    float c0, c1, c2, c3;

    [[nodiscard]] HOST_DEVICE float at(float t) const { return c0 + t * (c1 + t * (c2 + t * c3)); }
  };

  static constexpr int kPiecesPerHalf = 48;
  std::array<Cubic, std::size_t{2} * kPiecesPerHalf> pieces;  // lower and upper half in turn, tails first

  /// Never negative. The lowest bit picks the half. With a `stretch`, the word is uniform below 2³²/stretch.
  [[nodiscard]] HOST_DEVICE float sample(std::uint32_t word, float stretch = 1) const {
    const std::uint32_t bits =
        float_bits(clamped(static_cast<float>(word) * stretch, 0x1p8f, 0x1.fffffep31f));
    const std::uint32_t piece = (bits >> 22) - (135U << 1);
    const float t = float_from_bits(0x3f800000U | ((bits << 1) & 0x7fffffU)) - 1.0f;
    return larger(read_only(pieces[2 * piece + (word & 1U)]).at(t), 0.0f);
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

/// Points from zero to `last`, evenly spaced but for geometric steps up from `finest` near zero.
std::vector<double> graded_points(double finest, double last, double ratio, int even_intervals);

}  // namespace voxgray
