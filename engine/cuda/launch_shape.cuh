#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/cuda/device_array.cuh"
#include "engine/cuda/history_pool.cuh"
#include "engine/cuda/launch.cuh"

/// Fits the transport kernel to a card. Parked histories and the heads of the lists make a warp faster, but
/// take shared memory, of which a multiprocessor has from 64 KiB (compute capability 7.5) to 228 KiB (9.0).
/// With too few warps it cannot hide its waits for memory. No choice here changes a result.
namespace voxgray {

/// What a warp keeps in shared memory, beyond the kernel's fixed part.
struct WarpShape {
  std::uint32_t parked;        // histories beyond one for each lane
  std::uint32_t head_entries;  // the deposits of each history

  [[nodiscard]] std::size_t bytes(const TransportKernel& kernel) const {
    return kernel.shared_bytes_per_warp + parked * sizeof(ParkedHistory) +
           (kWarpSize + parked) * head_entries * sizeof(Deposit);
  }
};

/// The best first, as measured on an H100 with its shared memory limited. Larger heads would take too much
/// from the nearest cache, which shares that memory.
inline std::span<const WarpShape> warp_shapes(Estimator estimator) {
  static constexpr std::array<WarpShape, 4> kUsual{{{32, 3}, {32, 0}, {24, 0}, {0, 2}}};
  // Nearly all its events are photon flights, with many deposits each.
  static constexpr std::array<WarpShape, 3> kTrackLength{{{0, 13}, {0, 5}, {0, 2}}};
  if (estimator == Estimator::kTrackLength) return kTrackLength;
  return kUsual;
}

struct FittedShape {
  int blocks = 0, threads_per_block = 0;
  WarpShape warp{};

  [[nodiscard]] std::size_t warps_per_block() const { return threads_per_block / kWarpSize; }
  [[nodiscard]] std::size_t warps() const { return blocks * warps_per_block(); }
};

inline int attribute_of(int gpu, cudaDeviceAttr attribute) {
  int value = 0;
  check_cuda(cudaDeviceGetAttribute(&value, attribute, gpu), "describe itself");
  return value;
}

/// How many blocks a multiprocessor runs at once.
inline int resident_blocks(const LaunchShape& asked, const FittedShape& shape,
                           const TransportKernel& kernel) {
  const std::size_t bytes = shape.warp.bytes(kernel) * shape.warps_per_block();
  int blocks = 0;
  check_cuda(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel.function, shape.threads_per_block, bytes),
      "fit the transport kernel");
  if (asked.shared_bytes == 0) return blocks;
  const std::size_t reserved = attribute_of(asked.gpu, cudaDevAttrReservedSharedMemoryPerBlock);
  return std::min(blocks, static_cast<int>(asked.shared_bytes / (bytes + reserved)));
}

/// Takes the first shape that leaves a multiprocessor enough warps, and as many blocks as the card runs at
/// once.
inline FittedShape fit_to_card(const LaunchShape& asked, const TransportKernel& kernel, Estimator estimator) {
  constexpr std::size_t kEnoughWarps = 20;
  FittedShape shape{asked.blocks, asked.threads_per_block > 0 ? asked.threads_per_block : kernel.max_threads};
  if (shape.threads_per_block % kWarpSize != 0) throw RunFault("a block must consist of whole warps");
  int resident = 0;
  for (const WarpShape warp : warp_shapes(estimator)) {
    shape.warp = warp;
    resident = resident_blocks(asked, shape, kernel);
    if (resident * shape.warps_per_block() >= kEnoughWarps) break;
  }
  if (shape.blocks == 0) {
    shape.blocks = attribute_of(asked.gpu, cudaDevAttrMultiProcessorCount) *
                   ((resident + asked.sharers - 1) / asked.sharers);
  }
  return shape;
}

}  // namespace voxgray
