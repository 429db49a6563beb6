#pragma once

#include <cmath>
#include <cstdint>

#include "core/math.hpp"

/// The tally's arithmetic. Energies are tallied as integers, so that sums do not depend on their order, and
/// runs can be split and merged without changing a bit. docs/methods/uncertainty.md has the whole scheme.
namespace voxgray {

/// The unit of the tally. A history's total in a voxel is a 32-bit count of such units.
struct EnergyScale {
  float units_per_mev;

  /// The unit is a power of two, so that scaling is exact. A history of this energy has at most 2³⁰ units,
  /// which leaves a factor of four to spare.
  static EnergyScale for_histories_up_to(double energy) {
    constexpr int kHistoryBits = 30;
    return {std::ldexp(1.0f, kHistoryBits - static_cast<int>(std::ceil(std::log2(energy))))};
  }

  /// Whether an energy is a number from zero to the end of the range. One comparison does it: read as
  /// integers, the bits of negative numbers and of NaN lie above those of all positive ones.
  [[nodiscard]] HOST_DEVICE bool holds(float energy) const {
    return float_bits(energy * units_per_mev) < float_bits(0x1p32f);
  }
  /// `rounding` is added before the fraction is cut off. Deposits pass a uniform number in [0, 1), which
  /// keeps their mean: an electron leaves less than a unit in a thin voxel of gas, and the nearest count is
  /// zero.
  [[nodiscard]] HOST_DEVICE std::uint32_t units(float energy, float rounding = 0.5f) const {
    return static_cast<std::uint32_t>(energy * units_per_mev + rounding);
  }
};

/// The square of a 32-bit total x fills 64 bits, and the GPU's atomic sums have no more. So the square of a
/// total from 2¹⁸ on is rounded to a multiple of 2²⁸. It keeps at least 8 bits, and typically 20. Counted in
/// such multiples it has 36 bits, and a launch of under 2²⁸ histories cannot overflow their sum. Smaller
/// totals, as in air, have exact squares of 36 bits, which go into a second sum. The CPU rounds alike.
inline constexpr int kSquareShift = 28;
inline constexpr std::uint32_t kLeastRoundedTotal = 1U << 18;
inline constexpr std::uint64_t kMaxLaunchHistories = (std::uint64_t{1} << kSquareShift) - 1;

/// x², as it is tallied.
HOST_DEVICE std::uint64_t tallied_square(std::uint32_t total) {
  constexpr std::uint64_t kMultiple = std::uint64_t{1} << kSquareShift;
  const std::uint64_t exact = std::uint64_t{total} * total;
  return total < kLeastRoundedTotal ? exact : (exact + kMultiple / 2) / kMultiple * kMultiple;
}

/// An unsigned 128-bit sum.
struct WideSum {
  std::uint64_t low = 0, high = 0;

  /// 2²⁸ × coarse + fine.
  HOST_DEVICE static WideSum of_squares(std::uint64_t coarse, std::uint64_t fine) {
    WideSum sum{coarse << kSquareShift, coarse >> (64 - kSquareShift)};
    return sum += {fine, 0};
  }
  static WideSum square_of(std::uint32_t total) { return {tallied_square(total), 0}; }

  HOST_DEVICE WideSum& operator+=(WideSum other) {
    low += other.low;
    const int carry = low < other.low ? 1 : 0;
    high += other.high + carry;
    return *this;
  }
  [[nodiscard]] HOST_DEVICE double value() const {
    return static_cast<double>(high) * 0x1p64 + static_cast<double>(low);
  }
  bool operator==(const WideSum&) const = default;
};

/// Σx and Σx² over all histories, where x is a history's total in one voxel. It never straddles two
/// cache lines.
struct alignas(32) VoxelSums {
  WideSum sum, squares;

  bool operator==(const VoxelSums&) const = default;
};

}  // namespace voxgray
