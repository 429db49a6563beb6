#pragma once

#include <cstdint>
#include <vector>

#include "engine/model/settings.hpp"
#include "engine/model/zones.hpp"
#include "engine/problem/problem.hpp"
#include "engine/transport/transport_view.hpp"

/// Sorts the phantom's voxels into types. A type is a fill in a zone, and a voxel is the 16-bit number of its
/// type, which keeps the grid small enough for the caches.
namespace voxgray {

/// All that the map needs to know of the settings and the sources. It seldom changes with them.
struct FillRoles {
  std::vector<std::uint8_t> marks;  // see fill_marks
  std::vector<bool> scores_kerma;   // whether the track-length estimator scores the fill, in the bulk

  bool operator==(const FillRoles&) const = default;
};

/// `max_energy` is the highest of any particle. It reads no voxel.
FillRoles fill_roles(const Problem& problem, const TransportSettings& settings, double max_energy);

struct VoxelMap {
  struct Type {
    Fill fill;
    Zone zone = Zone::kBulk;
  };

  std::vector<std::uint16_t> voxels;  // of the bordered grid
  std::vector<std::uint16_t> block_types;
  BlockView blocks{};                  // its types are still to be placed
  std::vector<Type> types;             // the first is the border's
  std::uint32_t first_kerma_type = 0;  // types that the track-length estimator scores whole come last
  std::size_t kerma_voxels = 0;        // of those types
};

VoxelMap map_voxels(const Phantom& phantom, const FillRoles& roles);

}  // namespace voxgray
