#pragma once

#include <cstdint>

#include "engine/transport/history.hpp"

/// Where an event's energy goes in the tally: to its voxel, and to the channels that the voxel belongs to.
namespace voxgray {

/// What an event leaves in a voxel.
template <class Real>
struct ScoreOf {
  Word<Real> voxel = 0;
  Int<Real> medium = 0;
  Real energy = 0;           // weighted
  Real electron_energy = 0;  // typical of those that left it; decides the ratio for dose to water
  Real rounding = 0;         // uniform in [0, 1), for EnergyScale::units
};
using Score = ScoreOf<float>;

/// For dose to water, a deposit ε is scored as ε × L_water(E) / L_medium(E), with the restricted collision
/// stopping powers at the electron's energy E. That is Bragg and Gray's small cavity of water: it holds while
/// electrons cross the cavity, and is not the kerma ratio that suits kilovoltage photons in a large one.
template <class Sink>
HOST_DEVICE void score(const TransportView& view, const History& history, Score left, Sink& sink) {
  VOXGRAY_ASSERT(left.voxel < view.grid.voxel_count);
  const ChannelView& channels = view.channels;
  if (channels.count > 0) [[unlikely]] {
    // This history's stripe of channel zero. Each further channel lies kStripes on.
    const std::uint32_t stripe =
        view.grid.voxel_count + static_cast<std::uint32_t>(history.stream.history % ChannelView::kStripes);
    if (channels.to_water) {
      sink.deposit(stripe, left.energy, left.rounding);  // the energy balance needs what the medium absorbed
      left.energy *= view.charged.water_ratio(left.medium, larger(left.electron_energy, kMinEnergyF));
    }
    if (channels.has_structures) {
      const ChannelMember* member = channels.members + read_only(channels.first_members[left.voxel]);
      const ChannelMember* const end = channels.members + read_only(channels.first_members[left.voxel + 1]);
      VOXGRAY_KEEP_LOOP
      for (; member != end; ++member) {
        sink.deposit(stripe + member->channel * ChannelView::kStripes, member->weight * left.energy,
                     left.rounding);
      }
    }
  }
  sink.deposit(left.voxel, left.energy, left.rounding);
}

template <class Sink>
HOST_DEVICE void score_if(bool condition, const TransportView& view, const History& history, Score left,
                          Sink& sink) {
  if (condition) score(view, history, left, sink);
}

}  // namespace voxgray
