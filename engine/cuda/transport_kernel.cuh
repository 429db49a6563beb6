#pragma once

#include <cstdint>

#include "engine/cuda/lane_sink.cuh"
#include "engine/cuda/launch.cuh"
#include "engine/cuda/warp_scheduler.cuh"
#include "engine/transport/charged_flight.hpp"
#include "engine/transport/photon_flight.hpp"
#include "engine/transport/rare_events.hpp"

#ifndef VOXGRAY_BLOCKS
#define VOXGRAY_BLOCKS 4
#endif

namespace voxgray {

inline constexpr int kBlockThreads = 256;
inline constexpr int kBlocksPerMultiprocessor = VOXGRAY_BLOCKS;

/// Hands a warp the numbers of histories to run. It takes them from the launch in chunks, because one counter
/// for all threads would be the bottleneck.
class HistoryQueue {
 public:
  /// All lanes call it. Returns true to those that asked and got a number.
  __device__ bool take(const Launch& launch, bool asks, std::uint32_t& number) {
    const std::uint32_t lane = threadIdx.x % kWarpSize;
    if (next_ == end_) {
      if (lane == 0) next_ = atomicAdd(&launch.status->histories_taken, launch.chunk);
      next_ = min(__shfl_sync(kAllLanes, next_, 0), launch.history_count);
      end_ = min(next_ + launch.chunk, launch.history_count);
    }
    const unsigned askers = __ballot_sync(kAllLanes, asks);
    number = next_ + __popc(askers & ((1U << lane) - 1));
    next_ = min(next_ + __popc(askers), end_);
    return asks && number < end_;
  }

  [[nodiscard]] __device__ bool exhausted(const Launch& launch) const {
    return next_ == launch.history_count;
  }

 private:
  std::uint32_t next_ = 0, end_ = 0;
};

/// Adds a value from each lane of the warp.
__device__ inline void add_over_warp(Atomic64* total, Atomic64 value) {
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
    value += __shfl_down_sync(kAllLanes, value, distance);
  if (threadIdx.x % kWarpSize == 0) atomicAdd(total, value);
}

/// The probe of a kernel that counts nothing.
struct NoProbe {
  __device__ void count(Work /*chosen*/, Work /*wanted*/) {}
  __device__ void finish() {}
};

/// Persistent threads: each lane runs one history after another until the launch has none left. The warp runs
/// one kind of work at a time, and lanes that need another kind wait, so a history's events keep their order.
template <class Buffer, class Probe>
__global__ void __launch_bounds__(kBlockThreads, kBlocksPerMultiprocessor)
    transport_kernel(const __grid_constant__ Launch launch) {
  extern __shared__ uint4 shared_memory[];
  Buffer buffer(reinterpret_cast<typename Buffer::Shared*>(shared_memory)[threadIdx.x / kWarpSize],
                launch.tally);
  LaneSink<Buffer> sink(launch, buffer);
  const TransportView& view = launch.view;
  WarpScheduler scheduler;
  HistoryQueue queue;
  Probe probe;
  History history;
  Atomic64 emitted = 0;
  Atomic64 escaped = 0;
  bool retired = false;

  for (;;) {
    const Work wanted = retired ? Work::kNone : work_for(history.next);
    const Work chosen = scheduler.choose(wanted, launch.tune);
    if (chosen == Work::kNone) break;
    probe.count(chosen, wanted);
    if (chosen == Work::kCharged) {
      if (wanted == chosen) charged_flight(view, history, sink);
    } else if (chosen == Work::kPhotons) {
      if (wanted == chosen) photon_flight(view, history, sink);
    } else if (chosen == Work::kRare) {
      if (wanted == chosen) rare_event(view, history, sink);
    } else {
      const bool ended = wanted == chosen;
      buffer.flush(ended);
      if (ended) {
        escaped += sink.units(history.escaped);
        history.escaped = 0;
      }
      std::uint32_t number = 0;
      if (queue.take(launch, ended, number)) {
        emitted += sink.units(begin_history(view, history, launch.first_history + number, sink));
      } else if (ended) {
        retired = queue.exhausted(launch);
      }
    }
    if (history.next == Event::kParticleEnd) end_particle(view, history, sink);
  }

  add_over_warp(&launch.status->emitted, emitted);
  add_over_warp(&launch.status->escaped, escaped);
  if (sink.faults() != 0) atomicOr(&launch.status->tally.faults, sink.faults());
  probe.finish();
}

template <class Buffer, class Probe = NoProbe>
TransportKernel transport_kernel_with() {
  return {transport_kernel<Buffer, Probe>, kBlockThreads, sizeof(typename Buffer::Shared)};
}

}  // namespace voxgray
