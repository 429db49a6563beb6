#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "core/assert.hpp"
#include "core/errors.hpp"

namespace voxgray {

/// Every CUDA call goes through this. `action` completes "the GPU failed to".
inline void check_cuda(cudaError_t status, const std::string& action) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // or the next run's first launch would report it again
  throw RunFault("the GPU failed to " + action + ": " + cudaGetErrorString(status));
}

/// Waits for this thread's work on the card. Each thread of the host has a stream of its own (nvcc's
/// --default-stream), so that back ends on one card do not wait for each other. A back end therefore waits
/// before it returns to its caller: its next call may come from another thread.
inline void wait_for_gpu(const std::string& action) {
  check_cuda(cudaStreamSynchronize(cudaStreamPerThread), action);
}

/// Owns elements in GPU memory, which start as zero bytes.
template <class T>
class DeviceArray {
 public:
  DeviceArray() = default;

  explicit DeviceArray(std::size_t size) : size_(size) {
    if (size == 0) return;
    T* elements = nullptr;
    check_cuda(cudaMalloc(&elements, bytes()), "allocate " + std::to_string((bytes() >> 20) + 1) + " MiB");
    elements_.reset(elements);
    clear();
  }

  explicit DeviceArray(std::span<const T> host) : DeviceArray(host.size()) { copy_from(host); }

  [[nodiscard]] T* data() const { return elements_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(T); }

  void clear() { check_cuda(cudaMemsetAsync(data(), 0, bytes()), "clear memory"); }

  /// Overwrites the first elements.
  void copy_from(std::span<const T> host) {
    VOXGRAY_ASSERT(host.size() <= size_);
    if (host.empty()) return;
    check_cuda(cudaMemcpy(data(), host.data(), host.size_bytes(), cudaMemcpyHostToDevice), "take in a table");
  }

  /// Waits for the launches before it, and reports their errors.
  void copy_to(T* host) const { copy_to(host, 0, size_); }
  void copy_to(T* host, std::size_t first, std::size_t count) const {
    check_cuda(cudaMemcpy(host, data() + first, count * sizeof(T), cudaMemcpyDeviceToHost),
               "finish its work");
  }

 private:
  struct Free {
    // Freeing fails only after an error that has been thrown already.
    void operator()(T* elements) const { static_cast<void>(cudaFree(elements)); }
  };

  std::size_t size_ = 0;
  std::unique_ptr<T, Free> elements_;
};

}  // namespace voxgray
