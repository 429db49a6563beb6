#include "engine/model/tally_layout.hpp"

#include <span>
#include <vector>

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "engine/transport/transport_view.hpp"

namespace voxgray {

TallyLayout::TallyLayout(const Grid& grid, std::size_t structures, DoseQuantity quantity, bool has_sealed,
                         bool in_parts)
    : grid_(grid),
      bordered_(BorderedGrid::around(grid)),
      structures_(static_cast<std::uint32_t>(structures)),
      keeps_absorbed_(quantity == DoseQuantity::kToWater || has_sealed),
      pass_size_(size()),
      passes_(in_parts ? kTransportedParts.size() : 1) {
  static_assert(kTransportedParts.size() == 2, "over_passes adds up two");
  if (!in_parts) only_pass_ = 0;
}

TallyLayout TallyLayout::of_pass(std::size_t pass) const {
  VOXGRAY_ASSERT(pass < passes_);
  TallyLayout layout = *this;
  layout.only_pass_ = pass;
  return layout;
}

std::uint32_t TallyLayout::size() const {
  return bordered_.voxel_count + channel_count() * ChannelView::kStripes;
}

std::uint32_t TallyLayout::channel_count() const {
  return keeps_absorbed_ || structures_ > 0 ? 1 + structures_ : 0;
}

VoxelSums TallyLayout::channel_sums(const DoseTally& tally, std::uint32_t channel) const {
  VOXGRAY_ASSERT(fits(tally) && channel < channel_count());
  const std::size_t stripe = bordered_.voxel_count + channel * ChannelView::kStripes;
  return over_passes(tally, [&](std::size_t first) {
    return total(std::span(tally.voxels).subspan(first + stripe, ChannelView::kStripes));
  });
}

WideSum TallyLayout::absorbed(const DoseTally& tally) const {
  if (keeps_absorbed_) return channel_sums(tally, 0).sum;
  const std::size_t slice_size = bordered_.stride_z;
  std::vector<VoxelSums> slices(bordered_.voxel_count / slice_size);
  for_each_in_parallel(slices.size(), [&](std::size_t z) {
    slices[z] = over_passes(tally, [&](std::size_t first) {
      return total(std::span(tally.voxels).subspan(first + z * slice_size, slice_size));
    });
  });
  return total(slices).sum;
}

VoxelSums TallyLayout::structure_sums(const DoseTally& tally, std::size_t structure) const {
  return channel_sums(tally, channel_of_structure(structure));
}

void TallyLayout::check_saved(const DoseTally& tally) const {
  if (!fits(tally)) throw InputError("the saved tally is of another phantom");
}

}  // namespace voxgray
