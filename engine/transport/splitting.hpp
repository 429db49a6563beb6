#pragma once

#include "engine/transport/history.hpp"

/// Photon splitting, which gets more electrons out of each megavoltage photon. A photon that is split by n
/// has two kinds of site. At its splitting sites, evenly spaced and n to a mean free path of the majorant, a
/// collision makes secondaries of 1/n its weight, and leaves the photon as it is. At its own sites, sampled
/// as usual, a collision changes the photon and makes none. The mean is unbiased, but energy is conserved
/// only on average.
namespace voxgray {

/// A photon of weight w and energy E is split by n = min(4wE/MeV, max_splitting), and not at all below n = 2.
/// Photons that carry little energy add little variance. Both numbers are a judgement of cost against gain,
/// and no dose depends on them but for its noise.
HOST_DEVICE float splitting_factor(const TransportView& view, const History& photon) {
  constexpr float kSplitsPerMev = 4;
  constexpr float kLeastSplit = 2;
  const float split = smaller(photon.weight * photon.energy * kSplitsPerMev, view.max_splitting);
  return split < kLeastSplit ? 1.0f : split;
}

/// Whether a splitting site comes before the end of the photon's own flight, in which case the optical depth
/// becomes that site's. After each collision the sites begin anew, at a uniform offset.
HOST_DEVICE bool reaches_splitting_site(History& photon, float split, float offset, float& optical_depth) {
  const float to_site = photon.to_splitting_site > 0 ? photon.to_splitting_site : offset / split;
  const bool reaches = to_site <= optical_depth;
  photon.to_splitting_site = reaches ? 1.0f / split : to_site - optical_depth;
  optical_depth = smaller(to_site, optical_depth);
  return reaches;
}

}  // namespace voxgray
