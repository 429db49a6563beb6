#include "engine/model/majorant_table.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <span>

#include "core/constants.hpp"

namespace voxgray {
namespace {

// These numbers are judgements, which change the speed of a run and not its mean.

/// The regions are chosen for photons of this energy in MeV, unless the source is softer. Scatter brings
/// megavoltage photons down to about here, where metal stands out from tissue far more than at 1 MeV.
constexpr double kTypicalEnergy = 0.1;
/// A site's work if it scores kerma, over that if it does not.
constexpr double kKermaWork = 2;
/// A site's work if its region must be found, over that in a phantom without regions.
constexpr double kRegionWork = 1.4;
/// Regions whose majorants are within this factor share a table, which spares the cache.
constexpr float kSharedWithin = 1.15f;

/// For each fill, the work in a path of 1 mm if its attenuation is the majorant.
std::vector<float> sites_of_fills(std::span<const Fill> fills, const PhotonView& photons,
                                  const TransportSettings& settings, double max_energy) {
  const GridPoint point = PhotonGrid::locate(static_cast<float>(std::min(max_energy, kTypicalEnergy)));
  const double work = settings.track_length_estimator ? kKermaWork : 1;
  std::vector<float> sites;
  for (const Fill& fill : fills) {
    const auto per_gram = static_cast<double>(photons.cross_sections_at(fill.material, point).total);
    sites.push_back(static_cast<float>(work * kCmPerMm * fill.density * per_gram));
  }
  return sites;
}

/// Appends, for each node, the greatest attenuation per mm of all fills with at most so many sites.
void append_bound(std::span<const Fill> fills, std::span<const float> sites, float most_sites,
                  const PhotonView& photons, std::vector<float>& nodes) {
  constexpr double kMargin = 1e-5;  // for the rounding of the products and of the interpolation in floats
  std::map<int, double> densities;  // the highest of each material
  for (std::size_t i = 0; i < fills.size(); ++i) {
    if (sites[i] > most_sites) continue;
    double& density = densities[fills[i].material];
    density = std::max(density, fills[i].density);
  }
  nodes.resize(nodes.size() + PhotonGrid::kNodes);
  const std::span<float> bounds = std::span(nodes).last(PhotonGrid::kNodes);
  for (const auto& [material, density] : densities) {
    const auto mass_per_mm = static_cast<float>(density * kCmPerMm * (1 + kMargin));
    for (int node = 0; node < PhotonGrid::kNodes; ++node) {
      bounds[node] = std::max(
          bounds[node], mass_per_mm * photons.cross_sections[material * PhotonGrid::kNodes + node].total);
    }
  }
}

}  // namespace

MajorantTable::MajorantTable(const Phantom& phantom, const BlockView& blocks, const PhotonView& photons,
                             const TransportSettings& settings, double max_energy) {
  const std::vector<float> sites = sites_of_fills(phantom.fills, photons, settings, max_energy);
  Partition partition = partition_phantom(phantom, sites, BlockView::kSide, MajorantView::kMostRegions);
  std::vector<BoundedRegion>& regions = partition.regions;
  // The first table is thus the whole phantom's.
  std::ranges::stable_sort(regions, std::greater{}, &BoundedRegion::most_sites);
  float bounded = regions.front().most_sites;  // by the last table
  append_bound(phantom.fills, sites, bounded, photons, nodes_);
  if (kRegionWork * partition.work >= partition.uncut_work) return;

  for (const auto& [box, most_sites] : regions) {
    if (most_sites * kSharedWithin < bounded) {
      bounded = most_sites;
      append_bound(phantom.fills, sites, bounded, photons, nodes_);
    }
    const auto first_node = static_cast<std::uint32_t>(nodes_.size() - PhotonGrid::kNodes);
    regions_.push_back({{vector_cast<float>(box.low), first_node}, {vector_cast<float>(box.high), 0}});
  }
  map_regions(regions, phantom.grid, blocks);
}

void MajorantTable::map_regions(const std::vector<BoundedRegion>& regions, const Grid& grid,
                                const BlockView& blocks) {
  constexpr int kSide = BlockView::kSide;
  block_regions_.resize(blocks.index(vector_cast<std::uint32_t>(grid.size - Index3{1, 1, 1})) + 1);
  for (std::size_t number = 0; number < regions.size(); ++number) {
    const VoxelBox& box = regions[number].box;
    const auto is_edge = [&](int axis) {
      return box.low[axis] % kSide == 0 && (box.high[axis] % kSide == 0 || box.high[axis] == grid.size[axis]);
    };
    const bool has_whole_blocks = is_edge(0) && is_edge(1) && is_edge(2);
    const auto mark = [&](Vector3<std::uint32_t> cell) {
      std::uint32_t& block = block_regions_[blocks.index(cell)];
      if (has_whole_blocks) {
        block = static_cast<std::uint32_t>(number);
        return;
      }
      if (block < MajorantView::kMostRegions) {
        block = static_cast<std::uint32_t>(MajorantView::kMostRegions + voxel_regions_.size());
        voxel_regions_.resize(voxel_regions_.size() + BlockView::kVoxels);
      }
      voxel_regions_[block - MajorantView::kMostRegions + BlockView::index_within(cell)] =
          static_cast<std::uint16_t>(number);
    };
    const int step = has_whole_blocks ? kSide : 1;
    for (int z = box.low.z; z < box.high.z; z += step) {
      for (int y = box.low.y; y < box.high.y; y += step) {
        for (int x = box.low.x; x < box.high.x; x += step) mark(vector_cast<std::uint32_t>(Index3{x, y, z}));
      }
    }
  }
}

}  // namespace voxgray
