#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/model/majorant_table.hpp"
#include "engine/model/voxel_map.hpp"
#include "physics/charged_tables.hpp"
#include "physics/photon_tables.hpp"

namespace voxgray {

/// All that the tables of matter depend on, besides the phantom and its materials.
struct TableRecipe {
  TransportSettings settings;
  double max_energy = 0;  // MeV, of any particle
  int step_levels = 1;    // how many lengths of step a source's charged particles go through

  bool operator==(const TableRecipe&) const = default;
};

/// What particles meet in the phantom: the type of each voxel, and the physics of each type.
class MatterTables {
 public:
  MatterTables(const Problem& problem, const TableRecipe& recipe, std::shared_ptr<const VoxelMap> map);

  /// Fills in its part of a view. `place` takes a vector and returns where the back end keeps its elements.
  template <class Place>
  void place_in(TransportView& view, Place&& place) const {
    view.voxels = place(map_->voxels);
    view.blocks = map_->blocks;
    view.blocks.types = place(map_->block_types);
    view.first_kerma_type = map_->first_kerma_type;
    view.types = place(types_);
    view.majorants = majorants_.view(place);
    view.photons = photons_.view(place);
    view.charged = charged_.view(place);
  }

  /// Whether kerma is better scored along the flights than at their sites; see track_length.hpp.
  [[nodiscard]] bool suits_track_length(const Grid& grid) const {
    return !majorants_.has_regions() && 2 * map_->kerma_voxels > grid.voxel_count();
  }

 private:
  /// The media that need tables for charged particles, and which of them each voxel type has.
  struct Media {
    std::vector<Medium> list;
    std::vector<int> of_type;
  };
  static Media find_media(const VoxelMap& map, std::span<const Material> materials,
                          const TransportSettings& settings);

  std::shared_ptr<const VoxelMap> map_;
  Media media_;
  PhotonTables photons_;
  ChargedTables charged_;
  MajorantTable majorants_;
  std::vector<VoxelType> types_;
};

}  // namespace voxgray
