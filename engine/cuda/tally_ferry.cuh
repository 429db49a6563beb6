#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>

#include "engine/cuda/device_array.cuh"
#include "tally/fixed_point.hpp"

namespace voxgray {

/// Brings a tally from the card to the host, in pieces. The card writes only to pinned memory at its full
/// speed, and pinning is slow, so there are two small buffers: it fills one while the host empties the other.
class TallyFerry {
 public:
  /// Calls take(index of the first entry, entries) for each piece, in order.
  template <class Take>
  void bring(const DeviceArray<VoxelSums>& sums, Take take) {
    const std::size_t piece = std::min(kPiece, sums.size());
    if (room_ < piece) allocate(piece);
    const auto send = [&](std::size_t first) {
      const std::span<VoxelSums> buffer(pinned_.get() + first / piece % 2 * piece,
                                        std::min(piece, sums.size() - first));
      check_cuda(
          cudaMemcpyAsync(buffer.data(), sums.data() + first, buffer.size_bytes(), cudaMemcpyDeviceToHost),
          "hand over the tally");
      return buffer;
    };
    std::span<const VoxelSums> under_way = send(0);
    for (std::size_t first = 0; first < sums.size(); first += piece) {
      wait_for_gpu("hand over the tally");
      const std::span<const VoxelSums> arrived = under_way;
      if (first + piece < sums.size()) under_way = send(first + piece);
      take(first, arrived);
    }
  }

 private:
  static constexpr std::size_t kPiece = 1 << 19;  // 16 MiB

  struct Free {
    void operator()(VoxelSums* elements) const { static_cast<void>(cudaFreeHost(elements)); }
  };

  void allocate(std::size_t piece) {
    VoxelSums* elements = nullptr;
    check_cuda(cudaMallocHost(&elements, 2 * piece * sizeof(VoxelSums)), "pin memory of the host");
    pinned_.reset(elements);
    room_ = piece;
  }

  std::unique_ptr<VoxelSums, Free> pinned_;
  std::size_t room_ = 0;  // entries of each buffer
};

}  // namespace voxgray
