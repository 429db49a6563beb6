// clang's CUDA headers lack this intrinsic. scripts/lint includes this file first.
template <class T>
__device__ void __stcg(T* address, T value);
