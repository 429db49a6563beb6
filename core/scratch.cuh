#pragma once

#include <cuda_runtime.h>

#include <cstdint>

/// Reads and writes of scratch data in global memory: what a warp writes now, and reads again some
/// microseconds later. They go past the nearest cache, which the tables need. The second cache is asked to
/// keep them longest, since the tally's stream of additions would otherwise push them out to the card's
/// memory.
namespace voxgray {

#if __CUDA_ARCH__ >= 800

__device__ inline std::uint64_t keep_longest() {
  std::uint64_t policy = 0;
  asm("createpolicy.fractional.L2::evict_last.b64 %0;" : "=l"(policy));
  return policy;
}

__device__ inline void write_scratch(uint2* place, uint2 value) {
  asm volatile("st.global.cg.L2::cache_hint.v2.u32 [%0], {%1, %2}, %3;" ::"l"(place), "r"(value.x),
               "r"(value.y), "l"(keep_longest())
               : "memory");
}

__device__ inline void write_scratch(float4* place, float4 value) {
  asm volatile("st.global.cg.L2::cache_hint.v4.f32 [%0], {%1, %2, %3, %4}, %5;" ::"l"(place), "f"(value.x),
               "f"(value.y), "f"(value.z), "f"(value.w), "l"(keep_longest())
               : "memory");
}

#else  // older cards take no such advice

template <class T>
__device__ void write_scratch(T* place, T value) {
  __stcg(place, value);
}

#endif

template <class T>
__device__ T read_scratch(const T* place) {
  return __ldcg(place);
}

/// Has the second cache fetch what will soon be read.
__device__ inline void prefetch_scratch(const void* place) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(place));
}

}  // namespace voxgray
