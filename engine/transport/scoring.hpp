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

/// This history's stripe of channel zero. Each further channel lies kStripes on.
HOST_DEVICE std::uint32_t stripe_of(const TransportView& view, const History& history) {
  return view.grid.voxel_count + static_cast<std::uint32_t>(history.stream.history % ChannelView::kStripes);
}

/// Adds a voxel's score to the channels of the structures that it belongs to.
template <class Sink>
HOST_DEVICE void score_in_structures(const TransportView& view, const History& history, std::uint32_t voxel,
                                     float energy, float rounding, Sink& sink) {
  const ChannelView& channels = view.channels;
  if (!channels.has_structures) return;
  const std::uint32_t stripe = stripe_of(view, history);
  const ChannelMember* member = channels.members + read_only(channels.first_members[voxel]);
  const ChannelMember* const end = channels.members + read_only(channels.first_members[voxel + 1]);
  VOXGRAY_KEEP_LOOP
  for (; member != end; ++member)
    sink.deposit(stripe + member->channel * ChannelView::kStripes, member->weight * energy, rounding);
}

/// For dose to water, a deposit ε is scored as ε × L_water(E) / L_medium(E), with the restricted collision
/// stopping powers at the electron's energy E. That is Bragg and Gray's small cavity of water: it holds while
/// electrons cross the cavity, and is not the kerma ratio that suits kilovoltage photons in a large one.
template <class Sink>
HOST_DEVICE void score(const TransportView& view, const History& history, Score left, Sink& sink) {
  VOXGRAY_ASSERT(left.voxel < view.grid.voxel_count);
  const ChannelView& channels = view.channels;
  if (channels.count > 0) [[unlikely]] {
    // The energy balance needs what the medium absorbed.
    if (channels.keeps_absorbed) sink.deposit(stripe_of(view, history), left.energy, left.rounding);
    if (channels.to_water)
      left.energy *= view.charged.water_ratio(left.medium, larger(left.electron_energy, kMinEnergyF));
    score_in_structures(view, history, left.voxel, left.energy, left.rounding, sink);
  }
  sink.deposit(left.voxel, left.energy, left.rounding);
}

template <class Sink>
HOST_DEVICE void score_if(bool condition, const TransportView& view, const History& history, Score left,
                          Sink& sink) {
  if (condition) score(view, history, left, sink);
}

}  // namespace voxgray
