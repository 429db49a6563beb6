#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "core/host_device.hpp"

/// Operations that take one instruction on either processor, but under different names.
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

HOST_DEVICE float clamped(float value, float low, float high) {
  return smaller(larger(value, low), high);
}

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

/// Reads a table entry or voxel that no thread writes while particles run.
template <class T>
HOST_DEVICE T read_only(const T& entry) {
#ifdef __CUDA_ARCH__
  if constexpr (alignof(T) == 16 && sizeof(T) == 16) {
    return __builtin_bit_cast(T, __ldg(reinterpret_cast<const uint4*>(&entry)));
  } else if constexpr (alignof(T) == 8 && sizeof(T) == 8) {
    return __builtin_bit_cast(T, __ldg(reinterpret_cast<const uint2*>(&entry)));
  } else {
    return __ldg(&entry);
  }
#else
  return entry;
#endif
}

template <class T>
HOST_DEVICE constexpr T square(T value) {
  return value * value;
}

HOST_DEVICE float mix(float a, float b, float fraction) {
  return a + fraction * (b - a);
}

}  // namespace voxgray
