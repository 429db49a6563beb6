#pragma once

#include <cmath>
#include <cstdint>

#include "core/host_device.hpp"

/// Energies are tallied as integers, so that sums do not depend on their order.
namespace voxgray {

/// A history's total in a voxel is a 32-bit count of units.
struct EnergyScale {
  float units_per_mev;

  /// The range is a power of two, and at least four times the most that a history brings.
  static EnergyScale for_histories_up_to(double energy) {
    return {std::ldexp(1.0f, 30 - static_cast<int>(std::ceil(std::log2(energy))))};
  }

  [[nodiscard]] HOST_DEVICE bool holds(float energy) const {
    return energy >= 0 && energy * units_per_mev < 0x1p32f;
  }
  [[nodiscard]] HOST_DEVICE std::uint32_t units(float energy) const {
    return static_cast<std::uint32_t>(std::fma(energy, units_per_mev, 0.5f));
  }
};

/// The square of a history's total, in a form that 2²⁸ histories cannot overflow in a 64-bit sum. Small
/// totals, as in air, are squared exactly and summed apart; large ones lose 28 bits and keep at least 8.
struct SquareTerm {
  static constexpr int kShift = 28;
  static constexpr std::uint64_t kMaxHistories = std::uint64_t{1} << kShift;

  std::uint64_t value;
  bool shifted;

  HOST_DEVICE static SquareTerm of(std::uint32_t total) {
    const std::uint64_t exact = std::uint64_t{total} * total;
    if (total < (1U << 18)) return {exact, false};
    return {(exact + (std::uint64_t{1} << (kShift - 1))) >> kShift, true};
  }
};

/// An unsigned 128-bit sum.
struct WideSum {
  std::uint64_t low = 0, high = 0;

  HOST_DEVICE static WideSum shifted_back(std::uint64_t squares) {
    return {squares << SquareTerm::kShift, squares >> (64 - SquareTerm::kShift)};
  }
  HOST_DEVICE static WideSum of(SquareTerm term) {
    return term.shifted ? shifted_back(term.value) : WideSum{term.value, 0};
  }

  HOST_DEVICE WideSum& operator+=(WideSum other) {
    low += other.low;
    high += other.high + (low < other.low ? 1 : 0);
    return *this;
  }
  [[nodiscard]] double value() const { return static_cast<double>(high) * 0x1p64 + static_cast<double>(low); }
  bool operator==(const WideSum&) const = default;
};

/// Over all histories: their totals in one voxel, and the squares of those.
struct alignas(16) VoxelSums {
  WideSum sum, squares;

  bool operator==(const VoxelSums&) const = default;
};

}  // namespace voxgray
