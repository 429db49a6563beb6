#pragma once

#include <cmath>
#include <numbers>

#include "core/constants.hpp"
#include "core/math.hpp"

/// The logarithms, powers and sines of transport.
///
/// The GPU has instructions for them. The CPU sums Taylor series after reducing the argument, and does not
/// call the C library, which has no form for lanes and whose last bits differ between machines. The series
/// use only operations that IEEE 754 defines to the bit, so one value and a pack of lanes get the same
/// result. The errors that are stated here are the CPU's; tests/core/elementary_test.cpp checks them.
namespace voxgray {

inline constexpr float kLn2 = std::numbers::ln2_v<float>;
inline constexpr float kLog2E = std::numbers::log2e_v<float>;

/// log₂ x, for a positive, normal x, with a relative error under 3·10⁻⁷. Zero gives -127.
///
/// With x = 2ⁿ m, where √½ ≤ m < √2, and s = (m - 1)/(m + 1), it is n + 2 (s + s³/3 + ... + s⁹/9) / ln 2.
template <Floats Real>
HOST_DEVICE Real binary_log(Real x) {
#ifdef __CUDA_ARCH__
  return std::log2(x);
#else
  constexpr std::uint32_t kBitsOfRootHalf = std::bit_cast<std::uint32_t>(std::numbers::sqrt2_v<float> / 2);
  const Word<Real> above = float_bits(x) - kBitsOfRootHalf;
  const Real n = static_cast<Real>(static_cast<Int<Real>>(above) >> kMantissaBits);
  const Real m = float_from_bits((above & kMantissaMask) + kBitsOfRootHalf);
  const Real s = (m - 1.0f) / (m + 1.0f);
  const Real q = s * s;
  constexpr float kFirst = 2 * kLog2E;
  return n + s * (kFirst + q * ((kFirst / 3 + q * (kFirst / 5)) + (q * q) * (kFirst / 7 + q * (kFirst / 9))));
#endif
}

/// 2ˣ, for x up to 127, with a relative error under 2·10⁻⁷. Below -100 it gives 2⁻¹⁰⁰, so that no product
/// with it is a denormal number, on which some processors are very slow.
///
/// With n the nearest integer to x, and y = (x - n) ln 2, it is 2ⁿ (1 + y + ... + y⁷/7!).
template <Floats Real>
HOST_DEVICE Real binary_exp(Real x) {
#ifdef __CUDA_ARCH__
  return std::exp2(x);
#else
  constexpr float kRounder = 0x1.8p23f;  // a sum with it has no fraction, and has n in its lowest bits
  const Real bounded = larger(x, -100.0f);
  const Real rounded = bounded + kRounder;
  const Real power_of_two = float_from_bits((float_bits(rounded) << kMantissaBits) + kBitsOfOne);
  const Real y = (bounded - (rounded - kRounder)) * kLn2;
  const Real q = y * y;
  const Real from_fourth = (1 / 24.0f + y * (1 / 120.0f)) + q * (1 / 720.0f + y * (1 / 5040.0f));
  return power_of_two * (1.0f + (y + q * ((0.5f + y * (1 / 6.0f)) + q * from_fourth)));
#endif
}

/// ln x, with a relative error under 4·10⁻⁷.
template <Floats Real>
HOST_DEVICE Real natural_log(Real x) {
  return kLn2 * binary_log(x);
}

/// eˣ, with a relative error under (2 + |x|)·10⁻⁷, for x from -69 to 88.
template <Floats Real>
HOST_DEVICE Real natural_exp(Real x) {
  return binary_exp(kLog2E * x);
}

/// The sine by its Taylor series to x¹¹, for angles up to ±π/2, with a relative error under 3·10⁻⁷. The GPU
/// uses it too where its own, which has an absolute error, would swamp a narrow beam.
template <Floats Real>
HOST_DEVICE Real precise_sine(Real x) {
  const Real s = x * x;
  const Real from_seventh = 1 / 5040.0f - s * (1 / 362880.0f - s * (1 / 39916800.0f));
  return x * (1 - s * (1 / 6.0f - s * (1 / 120.0f - s * from_seventh)));
}

template <class Real>
struct CirclePoint {
  Real cosine, sine;
};

/// Of the angle 2π turn - π, for a turn from 0 to 1, with an absolute error under 4·10⁻⁷. The angle begins at
/// -π because the GPU's sine is at its best from there to π.
template <Floats Real>
HOST_DEVICE CirclePoint<Real> point_on_circle(Real turn) {
#ifdef __CUDA_ARCH__
  const float angle = 2 * kPiF * turn - kPiF;
  return {std::cos(angle), std::sin(angle)};
#else
  // In revolutions: cos a = sin(¼ - |a|), and |sin a| = sin(¼ - |¼ - |a||).
  const Real angle = turn - 0.5f;
  const Real complement = 0.25f - magnitude(angle);
  const Real folded = with_sign_of(0.25f - magnitude(complement), angle);
  return {precise_sine(2 * kPiF * complement), precise_sine(2 * kPiF * folded)};
#endif
}

}  // namespace voxgray
