#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

#include "engine/cuda/device_array.cuh"
#include "engine/sources/feeder.hpp"

namespace voxgray {

/// Draws one particle for each history of a range. A kernel of its own keeps the sampler's code and registers
/// out of transport, and all its lanes busy.
template <class View>
__global__ void draw_kernel(View sampler, const __grid_constant__ Share share, HistoryRange range,
                            Particle* particles) {
  const std::uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= range.count) return;
  const std::uint64_t history = range.first + index;
  particles[index] = share.has(history) ? sampler.sample(history, share.key) : Particle{};
}

/// Holds, on the card, the particles that the next launch begins with.
class FeedBuffer {
 public:
  /// The most histories of one call to draw. They take 576 MiB, and give each seat of an H100 some eighty.
  static constexpr std::uint64_t kMostDrawn = 1 << 24;

  /// The sampler and the share must point to the card's memory.
  template <class View>
  FeedView draw(const View& sampler, const Share& share, HistoryRange range) {
    VOXGRAY_ASSERT(range.count > 0 && range.count <= kMostDrawn);
    constexpr std::uint32_t kThreads = 256;
    make_room(particles_, std::bit_ceil(range.count));
    const auto blocks = static_cast<std::uint32_t>((range.count + kThreads - 1) / kThreads);
    draw_kernel<<<blocks, kThreads>>>(sampler, share, range, particles_.data());
    check_cuda(cudaGetLastError(), "start drawing a source's particles");
    return {particles_.data(), nullptr, range.first, 1};
  }

  FeedView upload(const ParticleGroups& piece, std::uint64_t first, std::uint32_t uses) {
    make_room(particles_, piece.particles.size());
    make_room(starts_, piece.starts.size());
    particles_.copy_from(piece.particles);
    starts_.copy_from(piece.starts);
    return {particles_.data(), starts_.data(), first, uses};
  }

  [[nodiscard]] std::size_t bytes() const { return particles_.bytes() + starts_.bytes(); }

 private:
  template <class T>
  static void make_room(DeviceArray<T>& array, std::size_t size) {
    if (array.size() < size) array = DeviceArray<T>(std::max(size, 2 * array.size()));
  }

  DeviceArray<Particle> particles_;
  DeviceArray<std::uint32_t> starts_;
};

}  // namespace voxgray
