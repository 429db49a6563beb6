#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "engine/cuda/cuda_backend.hpp"
#include "engine/transport/transport_view.hpp"
#include "tally/launch_tally.cuh"

/// What the host and the transport kernel exchange. A launch is one call of the kernel, for a range of
/// histories.
namespace voxgray {

/// A Particle in 32 bytes, which is one sector of memory. The signs of three numbers that are never negative
/// hold the rest: x is negative if it is from the source, the energy for a photon, the weight for a positron.
struct alignas(32) StackedParticle {
  float4 position_and_energy;
  float4 direction_and_weight;
};

/// What the threads of a launch share, and the host reads afterwards.
struct LaunchStatus {
  TallyStatus tally;
  bool stack_overflowed;  // the launch is then void
  std::uint32_t histories_taken;
  Atomic64 emitted, escaped;
};

/// The transport kernel's argument.
struct Launch {
  TransportView view;
  LaunchTally tally;
  StackedParticle* stacks;        // [depth][seat]
  std::uint32_t stack_entries;    // in all
  std::uint32_t seats;            // kWarpHistories for each warp
  std::uint32_t parked;           // histories that a warp has beyond one for each lane
  std::uint32_t shared_per_warp;  // in units of 16 bytes
  LaunchStatus* status;
  std::uint64_t first_history;
  std::uint32_t history_count;
  std::uint32_t chunk;  // histories that a warp takes at a time
};

/// One instance of the transport kernel.
struct TransportKernel {
  void (*function)(Launch);
  int max_threads;
  std::size_t shared_bytes_per_warp;  // without what its WarpShape adds
};

/// For benchmarks, which bring kernels with other tallies or with counters.
std::unique_ptr<Backend> make_cuda_backend(const Model& model, LaunchShape shape, TransportKernel kernel);

}  // namespace voxgray
