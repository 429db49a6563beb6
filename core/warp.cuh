#pragma once

#include <cuda_runtime.h>

#include <cstdint>

/// A warp is a group of 32 GPU threads, its lanes, that run in step. All lanes must call the `warp_`
/// functions together, and all get the result.
namespace voxgray {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kAllLanes = 0xffffffffU;

/// This thread's number in its warp, for one-dimensional blocks of whole warps.
__device__ inline std::uint32_t lane() {
  return threadIdx.x % kWarpSize;
}

/// The warp's number in its block. The shuffle tells the compiler that all lanes have the same, so that what
/// follows from it takes none of their registers.
__device__ inline std::uint32_t warp_in_block() {
  return __shfl_sync(kAllLanes, threadIdx.x / kWarpSize, 0);
}

/// How many of the lanes in the mask come before this one.
__device__ inline std::uint32_t rank_in(unsigned mask) {
  return __popc(mask & ((1U << lane()) - 1));
}

/// 1 << position, and zero for a position of 32 or more.
__device__ inline std::uint32_t bit_at(std::uint32_t position) {
  return __funnelshift_lc(0, 1, position);
}

__device__ inline std::uint32_t warp_sum(std::uint32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kAllLanes, value);
#else
  for (int distance = 1; distance < kWarpSize; distance *= 2)
    value += __shfl_xor_sync(kAllLanes, value, distance);
  return value;
#endif
}

__device__ inline std::uint32_t warp_max(std::uint32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(kAllLanes, value);
#else
  for (int distance = 1; distance < kWarpSize; distance *= 2) {
    value = max(value, __shfl_xor_sync(kAllLanes, value, distance));
  }
  return value;
#endif
}

/// The sum over this lane and those before it.
__device__ inline std::uint32_t warp_running_sum(std::uint32_t value) {
  for (std::uint32_t distance = 1; distance < kWarpSize; distance *= 2) {
    const std::uint32_t before = __shfl_up_sync(kAllLanes, value, distance);
    if (lane() >= distance) value += before;
  }
  return value;
}

}  // namespace voxgray
