#include "geometry/regions.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "core/assert.hpp"
#include "core/parallel.hpp"

namespace voxgray {
namespace {

/// The sites per mm in some voxels.
struct Sites {
  float most = 0;
  double sum = 0;

  void include(Sites other) {
    most = std::max(most, other.most);
    sum += other.sum;
  }
};

/// A plane across an axis, in voxels.
struct Cut {
  int axis, place;
};

template <class Visit>
void for_each_cell(const VoxelBox& box, Visit visit) {
  for (int z = box.low.z; z < box.high.z; ++z) {
    for (int y = box.low.y; y < box.high.y; ++y) {
      for (int x = box.low.x; x < box.high.x; ++x) visit(Index3{x, y, z});
    }
  }
}

class Cutter {
 public:
  Cutter(const Phantom& phantom, std::span<const float> sites, int block_side)
      : phantom_(phantom), sites_(sites), side_(block_side) {
    block_grid_.size = blocks_of({{}, phantom.grid.size}).high;
    blocks_.resize(block_grid_.voxel_count());
    for_each_in_parallel(blocks_.size(), [&](std::size_t index) {
      VoxelBox box{side_ * block_grid_.cell(index), {}};
      for (int axis = 0; axis < 3; ++axis)
        box.high[axis] = std::min(box.low[axis] + side_, phantom.grid.size[axis]);
      Sites block;
      for_each_cell(box, [&](Index3 cell) { block.include(of_voxel(cell)); });
      blocks_[index] = block;
    });
  }

  /// With crossings that count as so many sites. Gives nothing if the regions are too many.
  std::optional<Partition> partition(double crossing_work, std::size_t most_regions) {
    crossing_work_ = crossing_work;
    most_regions_ = most_regions;
    regions_.clear();
    const VoxelBox whole{{}, phantom_.grid.size};
    const double work = divide(whole);
    if (regions_.size() > most_regions) return std::nullopt;
    return Partition{regions_, work, work_in(whole, std::ranges::max(blocks_, {}, &Sites::most).most)};
  }

 private:
  /// What a box holds, and the most sites in each of its layers along each axis.
  struct Survey {
    Sites whole;
    int layer_thickness;  // in voxels: a block's side, or one within a block
    std::array<std::vector<float>, 3> layers;
  };

  [[nodiscard]] Sites of_voxel(Index3 cell) const {
    const float sites = sites_[phantom_.voxels[phantom_.grid.index(cell)]];
    return {sites, static_cast<double>(sites)};
  }

  [[nodiscard]] VoxelBox blocks_of(const VoxelBox& box) const {
    const Index3 side{side_, side_, side_};
    return {box.low / side, (box.high + side - Index3{1, 1, 1}) / side};
  }

  [[nodiscard]] Vec3d sides_of(const VoxelBox& box) const {
    return vector_cast<double>(box.high - box.low) * phantom_.grid.spacing;
  }

  [[nodiscard]] double work_in(const VoxelBox& box, float most_sites) const {
    const auto [x, y, z] = sides_of(box);
    return x * y * z * static_cast<double>(most_sites) + crossing_work_ * (x * y + y * z + z * x) / 2;
  }

  [[nodiscard]] Survey survey(const VoxelBox& box) const {
    const VoxelBox blocks = blocks_of(box);
    const bool within_block = blocks.high - blocks.low == Index3{1, 1, 1};
    const VoxelBox& cells = within_block ? box : blocks;
    Survey found{{}, within_block ? 1 : side_, {}};
    for (int axis = 0; axis < 3; ++axis) found.layers[axis].resize(cells.high[axis] - cells.low[axis]);
    for_each_cell(cells, [&](Index3 cell) {
      const Sites sites = within_block ? of_voxel(cell) : blocks_[block_grid_.index(cell)];
      found.whole.include(sites);
      for (int axis = 0; axis < 3; ++axis) {
        float& layer = found.layers[axis][cell[axis] - cells.low[axis]];
        layer = std::max(layer, sites.most);
      }
    });
    return found;
  }

  /// The cut that saves most by itself. Between two specks of metal none saves anything, but the next ones
  /// may: the longest side is then halved. Gives nothing if not even a region for each voxel could pay.
  [[nodiscard]] std::optional<Cut> choose_cut(const VoxelBox& box, const Survey& found) const {
    const Vec3d sides = sides_of(box);
    const double volume = sides.x * sides.y * sides.z;
    const double idle_sites =
        volume * static_cast<double>(found.whole.most) - found.whole.sum * phantom_.grid.voxel_volume();
    const double smallest_section = volume / std::max({sides.x, sides.y, sides.z});
    if (idle_sites <= crossing_work_ * smallest_section / 2) return std::nullopt;

    std::optional<Cut> best;
    std::optional<Cut> halving;
    double least_work = work_in(box, found.whole.most);
    for (int axis = 0; axis < 3; ++axis) {
      const std::vector<float>& layers = found.layers[axis];
      const int count = static_cast<int>(layers.size());
      const auto after = [&](int layer) { return Cut{axis, box.low[axis] + layer * found.layer_thickness}; };
      if (count > 1 && (!halving || sides[axis] > sides[halving->axis])) halving = after(count / 2);
      for (int layer = 1; layer < count; ++layer) {
        const auto [first, second] = parts(box, after(layer));
        const double work = work_in(first, std::ranges::max(std::span(layers).first(layer))) +
                            work_in(second, std::ranges::max(std::span(layers).subspan(layer)));
        if (work >= least_work) continue;
        least_work = work;
        best = after(layer);
      }
    }
    return best ? best : halving;
  }

  static std::array<VoxelBox, 2> parts(const VoxelBox& box, Cut cut) {
    std::array<VoxelBox, 2> both{box, box};
    both[0].high[cut.axis] = both[1].low[cut.axis] = cut.place;
    return both;
  }

  /// Appends the box's regions, and returns their work. Each level is a voxel thinner at least.
  double divide(const VoxelBox& box) {  // NOLINT(misc-no-recursion)
    if (regions_.size() > most_regions_) return 0;
    const Survey found = survey(box);
    const double uncut = work_in(box, found.whole.most);
    if (const std::optional<Cut> cut = choose_cut(box, found)) {
      const std::size_t earlier = regions_.size();
      double work = 0;
      for (const VoxelBox& part : parts(box, *cut)) work += divide(part);
      if (work < uncut || regions_.size() > most_regions_) return work;
      regions_.resize(earlier);
    }
    regions_.push_back({box, found.whole.most});
    return uncut;
  }

  const Phantom& phantom_;
  std::span<const float> sites_;
  int side_;
  Grid block_grid_;
  std::vector<Sites> blocks_;
  double crossing_work_ = 1;
  std::size_t most_regions_ = 0;
  std::vector<BoundedRegion> regions_;
};

}  // namespace

Partition partition_phantom(const Phantom& phantom, std::span<const float> sites, int block_side,
                            std::size_t most_regions) {
  VOXGRAY_ASSERT(sites.size() == phantom.fills.size() && most_regions > 0);
  Cutter cutter(phantom, sites, block_side);
  // Dearer crossings give fewer regions, and in the end one.
  for (double crossing_work = 1;; crossing_work *= 4) {
    if (std::optional<Partition> partition = cutter.partition(crossing_work, most_regions)) return *partition;
  }
}

}  // namespace voxgray
