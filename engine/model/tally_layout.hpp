#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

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
///   | channel 0                | the energy that the medium absorbed, if the voxels score something else |
///   | channel 1 + s            | a sum in proportion to the mean dose of structure s                     |
///
/// A channel is ChannelView::kStripes entries, which are read as their sum. The voxels score something else
/// for dose to water, and beside sealed sources. A tally with neither, and without structures, has no
/// channels.
///
/// The tally of a dose in parts has all these entries twice: once for each of kTransportedParts. Their passes
/// are independent, and are read as their sum unless `of_pass` picks one.
class TallyLayout {
 public:
  TallyLayout(const Grid& grid, std::size_t structures, DoseQuantity quantity, bool has_sealed = false,
              bool in_parts = false);
  explicit TallyLayout(const Problem& problem)
      : TallyLayout(problem.phantom->grid, problem.structures->size(), problem.dose_quantity,
                    problem.has_sealed(), problem.has_parts()) {}

  /// The same layout, for reading one pass of a dose in parts.
  [[nodiscard]] TallyLayout of_pass(std::size_t pass) const;

  /// The entries of one pass.
  [[nodiscard]] std::uint32_t size() const;
  [[nodiscard]] std::uint32_t channel_count() const;
  [[nodiscard]] bool keeps_absorbed() const { return keeps_absorbed_; }
  static std::uint32_t channel_of_structure(std::size_t structure) {
    return 1 + static_cast<std::uint32_t>(structure);
  }

  /// The entry of a voxel, by its index in the phantom's grid.
  [[nodiscard]] std::uint32_t entry_of_voxel(std::size_t index) const { return entry_at(grid_.cell(index)); }

  /// The other way round, for an entry of a voxel.
  [[nodiscard]] Index3 cell_of_entry(std::uint32_t entry) const {
    return vector_cast<int>(bordered_.position_in(entry, {}));
  }

  /// What was scored in an entry.
  [[nodiscard]] VoxelSums sums_at(const DoseTally& tally, std::size_t entry) const {
    return over_passes(tally, [&](std::size_t first) { return tally.voxels[first + entry]; });
  }

  /// Calls visit(index in the phantom's grid, its sums) for each voxel of slice z, in order.
  template <class Visit>
  void for_each_in_slice(const DoseTally& tally, std::size_t z, Visit visit) const {
    VOXGRAY_ASSERT(fits(tally));
    for (Index3 start{0, 0, static_cast<int>(z)}; start.y < grid_.size.y; ++start.y) {
      const std::size_t first = grid_.index(start);
      const std::size_t row = entry_at(start);
      for (std::size_t x = 0; x < static_cast<std::size_t>(grid_.size.x); ++x)
        visit(first + x, sums_at(tally, row + x));
    }
  }

  /// The energy that the medium absorbed, whatever the voxels scored.
  [[nodiscard]] WideSum absorbed(const DoseTally& tally) const;

  /// In proportion to a structure's mean dose; ChannelTable has the weights.
  [[nodiscard]] VoxelSums structure_sums(const DoseTally& tally, std::size_t structure) const;

  [[nodiscard]] bool fits(const DoseTally& tally) const {
    return tally.voxels.size() == passes_ * pass_size_;
  }

  /// Throws InputError unless a tally that was saved fits.
  void check_saved(const DoseTally& tally) const;

 private:
  [[nodiscard]] std::uint32_t entry_at(Index3 cell) const {
    return bordered_.voxel_at(vector_cast<float>(cell));
  }
  [[nodiscard]] VoxelSums channel_sums(const DoseTally& tally, std::uint32_t channel) const;

  /// Adds up what sums_from(the first entry of a pass) gives for the passes that are read.
  template <class SumsFrom>
  [[nodiscard]] VoxelSums over_passes(const DoseTally& tally, SumsFrom sums_from) const {
    if (only_pass_) return sums_from(*only_pass_ * pass_size_);
    return add_independent(sums_from(0), sums_from(pass_size_), tally.histories);
  }

  Grid grid_;
  BorderedGrid bordered_;
  std::uint32_t structures_;
  bool keeps_absorbed_;
  std::size_t pass_size_;
  std::size_t passes_;
  std::optional<std::size_t> only_pass_;  // that is read
};

}  // namespace voxgray
