#pragma once

/// Marks the inline functions that both back ends run.
#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__ __forceinline__
/// Keeps one copy of a function that rare events call in many places: the GPU's instruction cache is small.
#define HOST_DEVICE_OUTLINED __host__ __device__ __noinline__ inline
#else
#define HOST_DEVICE_OUTLINED inline
#define HOST_DEVICE inline
#endif

/// Put before a loop that unrolling would only make longer.
#ifdef __CUDA_ARCH__
#define VOXGRAY_KEEP_LOOP _Pragma("unroll 1")
#else
#define VOXGRAY_KEEP_LOOP
#endif
