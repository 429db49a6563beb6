#pragma once

#include "engine/transport/transport_view.hpp"

/// Russian roulette for the photons of decays. Where there is activity, the charged particles bring most of
/// the dose and of its noise, while the photons take most of the time and spread their dose thinly. So only
/// one in W of them is followed, with W times the weight. The mean is unbiased, but energy is conserved only
/// on average, and dose that comes from photons alone has W times the variance for each history.
namespace voxgray {

/// The weight with which a new photon is followed, or zero if it is not.
template <class Rng>
HOST_DEVICE float weight_after_roulette(const TransportView& view, float weight, Rng&& rng) {
  if (weight < view.least_photon_weight) [[unlikely]] {
    return uniform(rng()) * view.least_photon_weight < weight ? view.least_photon_weight : 0.0f;
  }
  return weight;
}

}  // namespace voxgray
