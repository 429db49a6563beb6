#pragma once

#include <cstddef>
#include <cstdint>

#include "core/assert.hpp"
#include "engine/problem/problem.hpp"
#include "geometry/voxel_walk.hpp"
#include "tally/dose_tally.hpp"

namespace voxgray {

/// Says which entry of a DoseTally holds what. Checkpoints store the entries in this order, so it must stay.
///
///   | Entries                  | Hold                                                                    |
///   |--------------------------|-------------------------------------------------------------------------|
///   | the bordered grid        | each voxel's energy; the border, one voxel thick, stays empty           |
///   | channel 0                | the energy that the medium absorbed, if the voxels score dose to water  |
///   | channel 1 + s            | a sum in proportion to the mean dose of structure s                     |
///
/// A channel is ChannelView::kStripes entries, which are read as their sum. A tally of dose to medium without
/// structures has no channels.
class TallyLayout {
 public:
  TallyLayout(const Grid& grid, std::size_t structures, DoseQuantity quantity);
  explicit TallyLayout(const Problem& problem)
      : TallyLayout(problem.phantom->grid, problem.structures->size(), problem.dose_quantity) {}

  [[nodiscard]] std::uint32_t size() const;
  [[nodiscard]] std::uint32_t channel_count() const;
  static std::uint32_t channel_of_structure(std::size_t structure) {
    return 1 + static_cast<std::uint32_t>(structure);
  }

  /// The entry of a voxel, by its index in the phantom's grid.
  [[nodiscard]] std::uint32_t entry_of_voxel(std::size_t index) const { return entry_at(grid_.cell(index)); }

  /// The other way round, for an entry of a voxel.
  [[nodiscard]] Index3 cell_of_entry(std::uint32_t entry) const {
    return vector_cast<int>(bordered_.position_in(entry, {}));
  }

  /// Calls visit(index in the phantom's grid, its sums) for each voxel of slice z, in order.
  template <class Visit>
  void for_each_in_slice(const DoseTally& tally, std::size_t z, Visit visit) const {
    VOXGRAY_ASSERT(tally.voxels.size() == size());
    for (Index3 start{0, 0, static_cast<int>(z)}; start.y < grid_.size.y; ++start.y) {
      const std::size_t first = grid_.index(start);
      const VoxelSums* row = &tally.voxels[entry_at(start)];
      for (int x = 0; x < grid_.size.x; ++x) visit(first + static_cast<std::size_t>(x), row[x]);
    }
  }

  /// The energy that the medium absorbed, whatever the voxels scored.
  [[nodiscard]] WideSum absorbed(const DoseTally& tally) const;

  /// In proportion to a structure's mean dose; ChannelTable has the weights.
  [[nodiscard]] VoxelSums structure_sums(const DoseTally& tally, std::size_t structure) const;

  /// Throws InputError unless a tally that was saved has this layout's size.
  void check_saved(const DoseTally& tally) const;

 private:
  [[nodiscard]] std::uint32_t entry_at(Index3 cell) const {
    return bordered_.voxel_at(vector_cast<float>(cell));
  }
  [[nodiscard]] VoxelSums channel_sums(const DoseTally& tally, std::uint32_t channel) const;

  Grid grid_;
  BorderedGrid bordered_;
  std::uint32_t structures_;
  bool to_water_;
};

}  // namespace voxgray
