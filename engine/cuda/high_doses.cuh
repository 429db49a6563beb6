#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/constants.hpp"
#include "core/warp.cuh"
#include "engine/backend/backend.hpp"
#include "engine/cuda/device_array.cuh"
#include "engine/transport/transport_view.hpp"
#include "tally/dose_tally.hpp"

/// Finds the voxels of a high dose on the card, so that a test of the uncertainty need not
/// bring the whole tally to the host. The card has the densities only as floats, so it errs towards too many
/// voxels, and the host decides.
namespace voxgray::high_doses {

inline constexpr float kMargin = 1e-3f;  // far beyond the rounding of a float
inline constexpr std::uint32_t kThreads = 256;

struct Doses {
  const VoxelSums* sums;
  const std::uint16_t* voxels;
  const VoxelType* types;
  std::uint32_t count;

  /// In a unit of its own, and zero for a voxel of less mass in a mm.
  [[nodiscard]] __device__ float at(std::uint32_t voxel, float least_mass) const {
    if (voxel >= count || voxels[voxel] == kOutside) return 0;
    const float mass = types[voxels[voxel]].mass_per_mm;
    return mass >= least_mass ? static_cast<float>(sums[voxel].sum.value()) / mass : 0;
  }
};

struct Found {
  std::uint32_t maximum;  // the bits of a float, which sort as it does
  std::uint32_t count;
};

static __global__ void maximum_kernel(Doses doses, float least_mass, Found* found) {
  const std::uint32_t most =
      warp_max(float_bits(doses.at(blockIdx.x * blockDim.x + threadIdx.x, least_mass)));
  // Few warps raise the maximum, and a stale reading only costs an atomic operation.
  if (lane() == 0 && most > __ldcg(&found->maximum)) atomicMax(&found->maximum, most);
}

/// Counts them all, and writes as many as there is room for.
static __global__ void list_kernel(Doses doses, float least_mass, float threshold, float level, Found* found,
                                   TallyEntry* list, std::uint32_t room) {
  const std::uint32_t voxel = blockIdx.x * blockDim.x + threadIdx.x;
  if (doses.at(voxel, least_mass) <= threshold * float_from_bits(found->maximum) + level) return;
  const std::uint32_t place = atomicAdd(&found->count, 1);
  if (place < room) list[place] = {doses.sums[voxel], voxel};
}

/// As Backend::high_doses. Gives nothing if there are more than `most`.
inline std::optional<std::vector<TallyEntry>> find(const Doses& doses, const HighDose& wanted,
                                                   std::size_t most) {
  const auto least_mass = static_cast<float>(wanted.least_density * kCmPerMm);
  const std::uint32_t blocks = (doses.count + kThreads - 1) / kThreads;
  DeviceArray<Found> on_card(1);
  maximum_kernel<<<blocks, kThreads>>>(doses, least_mass * (1 + kMargin), on_card.data());
  check_cuda(cudaGetLastError(), "start finding the maximum dose");

  Found found{};
  const auto fill = [&](const DeviceArray<TallyEntry>& list) {
    list_kernel<<<blocks, kThreads>>>(doses, least_mass * (1 - kMargin),
                                      static_cast<float>(wanted.threshold) * (1 - kMargin),
                                      static_cast<float>(wanted.level / kCmPerMm) * (1 - kMargin),
                                      on_card.data(), list.data(), static_cast<std::uint32_t>(list.size()));
    check_cuda(cudaGetLastError(), "start listing the high doses");
    on_card.copy_to(&found);
  };
  fill({});
  if (found.count > most) return std::nullopt;
  std::vector<TallyEntry> entries(found.count);
  if (entries.empty()) return entries;
  const DeviceArray<TallyEntry> list(entries.size());
  found.count = 0;
  on_card.copy_from({&found, 1});
  fill(list);
  list.copy_to(entries.data());
  return entries;
}

}  // namespace voxgray::high_doses
