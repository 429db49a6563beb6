#pragma once

#include <cstdint>

#include "engine/cuda/history_pool.cuh"
#include "engine/cuda/history_queue.cuh"
#include "engine/cuda/lane_sink.cuh"
#include "engine/cuda/launch.cuh"
#include "engine/cuda/warp_scheduler.cuh"
#include "engine/transport/advance.hpp"
#include "engine/transport/sealed_flight.hpp"

/// The GPU's transport kernel. It runs the same events as the CPU, and adds only what a warp needs: where its
/// histories come from, which of them run next, and when their deposits go into the tally.
namespace voxgray {

inline constexpr int kBlockThreads = 128;

/// The kernel's variants, which differ in their events. What few runs need has one of its own, so that the
/// plain kernel pays nothing for it.
struct PlainEvents {
  /// That is 24 warps, and 80 registers for a thread. With 28 warps, registers spill, and the nearest cache
  /// loses too much to their shared memory.
  static constexpr int kBlocksPerMultiprocessor = 6;

  template <class Sink>
  __device__ __forceinline__ static void run(const TransportView& view, History& history, Sink& sink) {
    run_event(view, history, sink);
  }
};

struct SealedEvents {
  static constexpr int kBlocksPerMultiprocessor = 5;  // the solids need more registers

  template <class Sink>
  __device__ __forceinline__ static void run(const TransportView& view, History& history, Sink& sink) {
    run_sealed_event(view, history, sink);
  }
};

/// The fixed part of a warp's shared memory. The parked histories follow it, and then the heads of the lists
/// of deposits; see WarpShape.
template <class Buffer>
struct alignas(16) WarpMemory {
  typename Buffer::Shared buffer;
  EnergyLedger ledger;
  HistoryQueue queue;
  std::uint8_t offers[kWarpSize];
};

/// A probe lets a benchmark count what the warps do. This one counts nothing, and costs nothing.
struct NoProbe {
  __device__ void count(Work /*chosen*/, bool /*runs*/) {}
  __device__ void finish() {}
};

/// All lanes call it. Those that `run` take their histories through the next event, and go on while most
/// lanes need that event again. That spares choosing and swapping, and the lanes whose particles end
/// meanwhile wait for their stacks together.
template <class Events, bool ForPhotons, class Sink, class Probe>
__device__ __forceinline__ void run_turn(const TransportView& view, Work work, bool runs, History& history,
                                         Sink& sink, Probe& probe) {
  constexpr int kLeastLanes = 20;  // measured: 14 to 24 are about as fast
  do {
    probe.count(work, runs);
    if (runs) {
      // Both are so already. They let the compiler leave the other events out of this copy.
      if constexpr (ForPhotons) history.next = Event::kPhotonFlight;
      if constexpr (!ForPhotons) __builtin_assume(history.next != Event::kPhotonFlight);
      Events::run(view, history, sink);
      runs = (static_cast<Work>(history.next) == work) & !history.stream.runaway();
    }
  } while (__popc(__ballot_sync(kAllLanes, runs)) >= kLeastLanes);
}

/// Persistent warps: each runs histories until the launch has none left. A turn runs one kind of work, and
/// histories that need another kind wait, so a history's events keep their order.
template <class Buffer, class Probe, class Events>
__global__ void __launch_bounds__(kBlockThreads, Events::kBlocksPerMultiprocessor)
    transport_kernel(const __grid_constant__ Launch launch) {
  extern __shared__ uint4 shared_memory[];
  auto& memory =
      reinterpret_cast<WarpMemory<Buffer>&>(shared_memory[warp_in_block() * launch.shared_per_warp]);
  auto* const places = reinterpret_cast<ParkedHistory*>(&memory + 1);
  auto* const list_heads = reinterpret_cast<Deposit*>(places + launch.parked);
  if (lane() == 0) {
    memory.ledger = {};
    memory.queue = {};
  }

  PooledHistory held{.stack_top = first_seat_of_warp() + lane()};
  History& history = held.history;
  HistoryPool pool(places, launch.parked, memory.offers, {.stack_top = held.stack_top + kWarpSize});
  Buffer buffer(memory.buffer, list_heads, launch.tally);
  LaneSink<Buffer> sink(launch, buffer, memory.ledger, held);
  WarpScheduler scheduler;
  Probe probe;

  for (;;) {
    const Work parked = pool.parked_work();
    const Work chosen = scheduler.choose(held.wanted(), parked);
    if (chosen == Work::kNone) break;
    pool.gather(chosen, parked, held);

    bool runs = held.wanted() == chosen;
    if (chosen == Work::kRefill) {
      // Histories that have ended hand in their deposits, and new ones take their seats.
      const bool ended = runs;
      buffer.flush(ended, held.seat(), held.deposits);
      if (ended) {
        sink.escape(history.escaped);
        history.escaped = 0;
      }
      std::uint32_t number = 0;
      runs = memory.queue.take(launch, ended, number);
      const bool stays_empty = memory.queue.exhausted(launch) & ended;
      if (runs | stays_empty) history.begin(launch.first_history + number);
    }

    // Photons have a copy of the turn for themselves, which measures 1 to 5 % faster. One for charged
    // particles too would overfill the instruction cache.
    if (chosen == Work::kPhotons) {
      run_turn<Events, /*ForPhotons=*/true>(launch.view, Work::kPhotons, runs, history, sink, probe);
    } else {
      run_turn<Events, /*ForPhotons=*/false>(launch.view, chosen, runs, history, sink, probe);
    }
    end_particle_if_done(launch.view, history, sink);
  }
  sink.finish();
  probe.finish();
}

template <class Buffer, class Probe = NoProbe, class Events = PlainEvents>
TransportKernel transport_kernel_with() {
  return {transport_kernel<Buffer, Probe, Events>, kBlockThreads, sizeof(WarpMemory<Buffer>)};
}

}  // namespace voxgray
