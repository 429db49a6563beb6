#include "core/errors.hpp"
#include "engine/cuda/cuda_backend.hpp"

namespace voxgray {

int gpu_count() {
  return 0;
}

void leave_gpu(int /*number*/) {}

GpuSearch find_gpu(int /*number*/) {
  return {false, "this program was built without a CUDA toolkit"};
}

std::unique_ptr<Backend> make_cuda_backend(const Model& /*model*/, LaunchShape /*shape*/) {
  throw InputError(find_gpu().text);
}

}  // namespace voxgray
