#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "core/host_device.hpp"
#include "core/numbers.hpp"

/// Operations that take one instruction on either processor, but under different names. core/lanes.hpp has
/// them for packs of lanes.
namespace voxgray {

HOST_DEVICE float smaller(float a, float b) {
#ifdef __CUDA_ARCH__
  return fminf(a, b);
#else
  return a < b ? a : b;
#endif
}

HOST_DEVICE float larger(float a, float b) {
#ifdef __CUDA_ARCH__
  return fmaxf(a, b);
#else
  return a > b ? a : b;
#endif
}

template <Floats Real>
HOST_DEVICE Real clamped(Real value, Float<Real> low, Float<Real> high) {
  return smaller(larger(value, low), high);
}

template <std::floating_point T>
HOST_DEVICE T square_root(T value) {
  return std::sqrt(value);
}

HOST_DEVICE float magnitude(float value) {
  return std::abs(value);
}

HOST_DEVICE float with_sign_of(float value, float sign) {
  return std::copysign(value, sign);
}

/// The layout of a float: a sign bit, eight bits of exponent with a bias, and the mantissa. Setting the
/// mantissa of 1.0f gives a number in [1, 2), which is cheaper than converting an integer and scaling it.
inline constexpr int kMantissaBits = 23;
inline constexpr std::uint32_t kExponentBias = 127;
inline constexpr std::uint32_t kMantissaMask = (1U << kMantissaBits) - 1;
inline constexpr std::uint32_t kExponentMask = 0xffU << kMantissaBits;
inline constexpr std::uint32_t kSignBit = 1U << 31;
inline constexpr std::uint32_t kBitsOfOne = kExponentBias << kMantissaBits;

HOST_DEVICE std::uint32_t float_bits(float value) {
#ifdef __CUDA_ARCH__
  return __float_as_uint(value);
#else
  return std::bit_cast<std::uint32_t>(value);
#endif
}

HOST_DEVICE float float_from_bits(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __uint_as_float(bits);
#else
  return std::bit_cast<float>(bits);
#endif
}

/// The lowest 23 bits of a word, as a fraction in [0, 1).
template <Words Bits>
HOST_DEVICE Float<Bits> fraction_from_bits(Bits bits) {
  return float_from_bits(kBitsOfOne | (bits & kMantissaMask)) - 1.0f;
}

/// Reads a table entry or voxel that no thread writes while particles run. The GPU takes it through its
/// read-only cache, and an aligned struct of 8 or 16 bytes in one instruction, or of 32 in two.
template <class T>
HOST_DEVICE T read_only(const T& entry) {
#ifdef __CUDA_ARCH__
  if constexpr (alignof(T) == 16 && sizeof(T) == 16) {
    return __builtin_bit_cast(T, __ldg(reinterpret_cast<const uint4*>(&entry)));
  } else if constexpr (alignof(T) == 16 && sizeof(T) == 32) {
    const auto* rows = reinterpret_cast<const uint4*>(&entry);
    return __builtin_bit_cast(T, std::array<uint4, 2>({__ldg(rows), __ldg(rows + 1)}));
  } else if constexpr (alignof(T) == 8 && sizeof(T) == 8) {
    return __builtin_bit_cast(T, __ldg(reinterpret_cast<const uint2*>(&entry)));
  } else {
    return __ldg(&entry);
  }
#else
  return entry;
#endif
}

/// The same for an entry of a table. core/lane_memory.hpp has it for packs of indices.
template <class T, std::integral Index>
HOST_DEVICE T look_up(const T* table, Index index) {
  return read_only(table[index]);
}

template <class T>
HOST_DEVICE constexpr T square(T value) {
  return value * value;
}

/// Linear interpolation from a to b.
template <Floats Real>
HOST_DEVICE Real mix(Real a, Float<Real> b, Float<Real> fraction) {
  return a + fraction * (b - a);
}

/// Interpolates between an entry of a table and the next.
template <class Index, Floats Real>
HOST_DEVICE Real interpolate(const float* table, Index node, Real fraction) {
  return mix(look_up(table, node), look_up(table + 1, node), fraction);
}

}  // namespace voxgray
