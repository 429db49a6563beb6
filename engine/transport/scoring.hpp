#pragma once

#include <cstdint>

#include "engine/transport/history.hpp"

namespace voxgray {

/// Every deposit goes through here. `electron_energy` is typical of the electrons that left it, and decides
/// the stopping-power ratio for dose to water.
template <class Sink>
HOST_DEVICE void score(const TransportView& view, const History& history, std::uint32_t voxel,
                       const VoxelType& type, float weighted_energy, float electron_energy, Sink& sink) {
  const ChannelView& channels = view.channels;
  if (channels.count > 0) {
    const std::uint32_t stripe =
        view.grid.voxel_count + static_cast<std::uint32_t>(history.stream.history % ChannelView::kStripes);
    if (channels.to_water) {
      sink.deposit(stripe, weighted_energy);
      weighted_energy *=
          view.charged.water_ratio(type.medium, larger(electron_energy, static_cast<float>(kMinEnergy)));
    }
    if (channels.has_structures) {
      const std::uint32_t end = read_only(channels.first_members[voxel + 1]);
      for (std::uint32_t i = read_only(channels.first_members[voxel]); i < end; ++i) {
        const ChannelMember member = read_only(channels.members[i]);
        sink.deposit(stripe + member.channel * ChannelView::kStripes, member.weight * weighted_energy);
      }
    }
  }
  sink.deposit(voxel, weighted_energy);
}

}  // namespace voxgray
