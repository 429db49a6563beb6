#pragma once

#include "engine/transport/history.hpp"

/// Photon splitting, after Kawrakow and Fippel (2000). A photon split by n makes secondaries of 1/n its
/// weight at evenly spaced sites, n to a mean free path, and is not changed there. Its own collisions are
/// sampled as usual and make none.
namespace voxgray {

/// Photons that carry little energy add little variance, so they are split less, or not at all.
HOST_DEVICE float splitting(const TransportView& view, const History& photon) {
  constexpr float kSplitsPerMev = 4;
  const float split = smaller(photon.weight * photon.energy * kSplitsPerMev, view.max_splitting);
  return split < 2 ? 1.0f : split;
}

/// Whether a splitting site comes before the photon's own next site, in which case the optical depth becomes
/// that site's. After each collision the sites begin anew, at a uniform offset.
HOST_DEVICE bool reaches_splitting_site(History& photon, float split, float offset, float& optical_depth) {
  const float to_site = photon.budget > 0 ? photon.budget : offset / split;
  const bool reaches = to_site <= optical_depth;
  photon.budget = reaches ? 1.0f / split : to_site - optical_depth;
  optical_depth = smaller(to_site, optical_depth);
  return reaches;
}

}  // namespace voxgray
