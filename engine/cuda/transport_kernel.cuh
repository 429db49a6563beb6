#pragma once

#include <cstdint>

#include "engine/cuda/lane_sink.cuh"
#include "engine/cuda/launch.cuh"
#include "engine/cuda/warp_scheduler.cuh"
#include "engine/transport/charged_flight.hpp"
#include "engine/transport/photon_flight.hpp"
#include "engine/transport/rare_events.hpp"

#ifndef VOXGRAY_BLOCKS
#define VOXGRAY_BLOCKS 3
#endif
#ifndef VOXGRAY_THREADS
#define VOXGRAY_THREADS 256
#endif

namespace voxgray {

inline constexpr int kBlockThreads = VOXGRAY_THREADS;
inline constexpr int kBlocksPerMultiprocessor = VOXGRAY_BLOCKS;

/// What a warp keeps in shared memory besides its buffer, because only the refill needs it.
struct alignas(16) WarpLedger {
  Atomic64 emitted, escaped;
  std::uint32_t next, end;  // of the warp's chunk of histories

  /// All lanes call it. Returns true to those that asked and got a number. The warp takes histories from the
  /// launch in chunks, because one counter for all threads would be the bottleneck.
  __device__ bool take(const Launch& launch, bool asks, std::uint32_t& number) {
    const unsigned askers = __ballot_sync(kAllLanes, asks);
    if (lane() == 0) {
      if (next == end) {
        next = min(atomicAdd(&launch.status->histories_taken, launch.chunk), launch.history_count);
        end = min(next + launch.chunk, launch.history_count);
      }
      number = next;
      next = min(next + __popc(askers), end);
    }
    __syncwarp();
    number = __shfl_sync(kAllLanes, number, 0) + rank_in(askers);
    return asks & (number < end);
  }

  /// All lanes call it.
  __device__ void account(std::uint32_t emitted_units, std::uint32_t escaped_units) {
    const auto wide_sum = [](std::uint32_t units) {
      return (Atomic64{warp_sum(units >> 16)} << 16) + warp_sum(units & 0xffffU);
    };
    const Atomic64 more_emitted = wide_sum(emitted_units);
    const Atomic64 more_escaped = wide_sum(escaped_units);
    __syncwarp();
    if (lane() != 0) return;
    emitted += more_emitted;
    escaped += more_escaped;
  }
};

template <class Buffer>
struct WarpMemory {
  typename Buffer::Shared buffer;
  WarpLedger ledger;
};

/// The probe of a kernel that counts nothing.
struct NoProbe {
  __device__ void count(Work /*chosen*/, Work /*wanted*/, const History& /*history*/) {}
  __device__ void finish() {}
};

/// Persistent threads: each lane runs one history after another until the launch has none left. The warp runs
/// one kind of work at a time, and lanes that need another kind wait, so a history's events keep their order.
template <class Buffer, class Probe>
__global__ void __launch_bounds__(kBlockThreads, kBlocksPerMultiprocessor)
    transport_kernel(const __grid_constant__ Launch launch) {
  extern __shared__ uint4 shared_memory[];
  WarpMemory<Buffer>& memory = reinterpret_cast<WarpMemory<Buffer>*>(shared_memory)[threadIdx.x / kWarpSize];
  WarpLedger& ledger = memory.ledger;
  const bool leader = lane() == 0;
  if (leader) ledger = {};
  Buffer buffer(memory.buffer, launch.tally);
  LaneSink<Buffer> sink(launch, buffer);
  const TransportView& view = launch.view;
  WarpScheduler scheduler;
  Probe probe;
  History history;
  bool draining = false;

  for (;;) {
    const Work wanted = work_for(history.next);
    const Work chosen = scheduler.choose(wanted, draining, launch.tune);
    probe.count(chosen, wanted, history);
    if (chosen == Work::kCharged) {
      if (wanted == chosen) charged_flight(view, history, sink);
    } else if (chosen == Work::kPhotons) {
      if (wanted == chosen) photon_flight(view, history, sink);
    } else if (chosen == Work::kRare) {
      if (wanted == chosen) rare_event(view, history, sink);
    } else {
      const bool ended = wanted == chosen;
      buffer.flush(ended);
      const float escaped = ended ? history.escaped : 0.0f;
      if (ended) history.escaped = 0;
      std::uint32_t number = 0;
      float emitted = 0;
      if (ledger.take(launch, ended, number)) {
        emitted = begin_history(view, history, launch.first_history + number, sink);
      }
      ledger.account(sink.units(emitted), sink.units(escaped));
      if (draining) break;
      draining = __all_sync(kAllLanes, ledger.next == launch.history_count);
    }
    if (history.next == Event::kParticleEnd) end_particle(view, history, sink);
  }

  if (leader) {
    atomicAdd(&launch.status->emitted, ledger.emitted);
    atomicAdd(&launch.status->escaped, ledger.escaped);
  }
  sink.finish();
  probe.finish();
}

template <class Buffer, class Probe = NoProbe>
TransportKernel transport_kernel_with() {
  return {transport_kernel<Buffer, Probe>, kBlockThreads, sizeof(WarpMemory<Buffer>)};
}

}  // namespace voxgray
