#include "engine/model/voxel_map.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>

#include "core/large_arrays.hpp"
#include "engine/model/rows.hpp"
#include "geometry/voxel_walk.hpp"
#include "physics/charged_tables.hpp"

namespace voxgray {
namespace {

void find_uniform_blocks(const Grid& grid, VoxelMap& map) {
  const Vector3<std::uint32_t> size = vector_cast<std::uint32_t>(grid.size);
  const auto count = [](std::uint32_t voxels) { return (voxels + BlockView::kSide - 1) / BlockView::kSide; };
  map.blocks = {nullptr, count(size.x), count(size.x) * count(size.y)};
  constexpr std::uint16_t kUnseen = UINT16_MAX;
  map.block_types.assign(std::size_t{map.blocks.stride_z} * count(size.z), kUnseen);
  const BorderedGrid bordered = BorderedGrid::around(grid);
  for_each_in_parallel(count(size.z), [&](std::size_t layer) {
    const auto first = static_cast<std::uint32_t>(layer * BlockView::kSide);
    for (std::uint32_t z = first; z < std::min(first + BlockView::kSide, size.z); ++z) {
      for (std::uint32_t y = 0; y < size.y; ++y) {
        const std::uint16_t* row =
            &map.voxels[bordered.first + y * bordered.stride_y + z * bordered.stride_z];
        for (std::uint32_t x = 0; x < size.x; ++x) {
          std::uint16_t& block = map.block_types[map.blocks.index({x, y, z})];
          if (block != row[x]) block = block == kUnseen ? row[x] : BlockView::kMixed;
        }
      }
    }
  });
  map.blocks.has_uniform =
      2 * std::ranges::count(map.block_types, BlockView::kMixed) < std::ssize(map.block_types);
}

}  // namespace

FillRoles fill_roles(const Problem& problem, const TransportSettings& settings, double max_energy) {
  const Phantom& phantom = *problem.phantom;
  FillRoles roles{fill_marks(problem, settings), std::vector<bool>(phantom.fills.size())};
  if (!settings.track_length_estimator || max_energy >= settings.electron_cutoff) return roles;

  std::vector<double> least_densities;  // for each material, the least at which its electrons stay
  least_densities.reserve(problem.materials.size());
  for (const Material& material : problem.materials) {
    least_densities.push_back(collision_range(material, max_energy) /
                              (kKermaRangeInVoxels * kCmPerMm * phantom.grid.finest_spacing()));
  }
  for (std::size_t i = 0; i < phantom.fills.size(); ++i)
    roles.scores_kerma[i] = phantom.fills[i].density >= least_densities[phantom.fills[i].material];
  return roles;
}

VoxelMap map_voxels(const Phantom& phantom, const FillRoles& roles) {
  static_assert(Phantom::kMaxFills * kZones < UINT16_MAX);
  const std::vector<Zone> zones = find_zones(phantom, roles.marks);
  // Each pair of a fill and a zone has a key, and those that occur get a type's number.
  const auto key = [&](std::size_t index, std::size_t voxel) {
    return std::size_t{phantom.voxels[index]} * kZones + static_cast<std::size_t>(zones[voxel]);
  };
  const auto width = static_cast<std::size_t>(phantom.grid.size.x);
  std::vector<std::atomic<bool>> occurs(phantom.fills.size() * kZones);
  for_each_row_in_parallel(phantom.grid, [&](std::size_t index, std::size_t voxel) {
    for (std::size_t x = 0; x < width; ++x) {
      std::atomic<bool>& seen = occurs[key(index + x, voxel + x)];
      if (!seen) seen = true;  // writing every time would make the cores fight over it
    }
  });

  VoxelMap map;
  map.types.emplace_back();
  std::vector<std::uint16_t> numbers(occurs.size());
  for (const bool kerma_types : {false, true}) {
    map.first_kerma_type = static_cast<std::uint32_t>(map.types.size());
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const std::size_t fill = i / kZones;
      const auto zone = static_cast<Zone>(i % kZones);
      const bool kerma = zone == Zone::kBulk && roles.scores_kerma[fill];
      if (!occurs[i] || kerma != kerma_types) continue;
      numbers[i] = static_cast<std::uint16_t>(map.types.size());
      map.types.push_back({phantom.fills[fill], zone});
    }
  }
  map.voxels = large_vector<std::uint16_t>(zones.size());
  for_each_row_in_parallel(phantom.grid, [&](std::size_t index, std::size_t voxel) {
    for (std::size_t x = 0; x < width; ++x) map.voxels[voxel + x] = numbers[key(index + x, voxel + x)];
  });
  find_uniform_blocks(phantom.grid, map);
  if (map.first_kerma_type < map.types.size()) {
    const auto scores_kerma = [&](std::uint16_t type) { return type >= map.first_kerma_type; };
    map.kerma_voxels = static_cast<std::size_t>(std::ranges::count_if(map.voxels, scores_kerma));
  }
  return map;
}

}  // namespace voxgray
