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
template <class Real>
HOST_DEVICE Real splitting_factor(const TransportView& view, const HistoryOf<Real>& photon) {
  constexpr float kSplitsPerMev = 4;
  constexpr float kLeastSplit = 2;
  const Real split = smaller(photon.weight * photon.energy * kSplitsPerMev, view.max_splitting);
  return select(split < kLeastSplit, 1.0f, split);
}

/// Whether a splitting site comes before the end of the photon's own flight, in which case the optical depth
/// becomes that site's. After each collision the sites begin anew, at a uniform offset.
template <class Real>
HOST_DEVICE Mask<Real> reaches_splitting_site(HistoryOf<Real>& photon, Real split, Real offset,
                                              Real& optical_depth) {
  const Mask<Real> is_split = split > 1;
  if (!any(is_split)) return false;
  const Real to_site = select(photon.to_splitting_site > 0, photon.to_splitting_site, offset / split);
  const Mask<Real> reaches = is_split & (to_site <= optical_depth);
  set_if(is_split, photon.to_splitting_site, select(reaches, 1.0f / split, to_site - optical_depth));
  set_if(is_split, optical_depth, smaller(to_site, optical_depth));
  return reaches;
}

}  // namespace voxgray
