#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "engine/backend/backend.hpp"
#include "engine/backend/gpus.hpp"
#include "engine/model/model.hpp"

namespace voxgray {

/// How the transport kernel is launched. None of it changes a result.
struct LaunchShape {
  int blocks = 0;             // 0 fills the card
  int threads_per_block = 0;  // whole warps; 0 is the most that the kernel allows
  /// Room for each history's deposits and waiting particles, to begin with. A launch that needs more is
  /// discarded and run again with more, so these two are only guesses that spare most runs a second try.
  std::uint32_t spill_entries = 256;
  std::uint32_t stack_entries = 32;
  int gpu = 0;
  int sharers = 1;  // back ends that work on the card at once; with no `blocks`, it fills only its share
  /// The shared memory of a multiprocessor that it may use, to run as on a smaller card; 0 is all.
  std::size_t shared_bytes = 0;
};

/// The model is loaded. Loading throws InputError, before it allocates any, if the card has too little memory
/// free.
std::unique_ptr<Backend> make_cuda_backend(const Model& model, LaunchShape shape = {});

}  // namespace voxgray
