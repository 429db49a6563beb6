#pragma once

#include <vector>

#include "physics/material.hpp"
#include "physics/quantile_table.hpp"

namespace voxgray {

/// Distributions of a scattered photon's 1 - cos in one material, whose atoms scatter independently.
class PhotonScattering {
 public:
  explicit PhotonScattering(const Material& material);

  /// Klein and Nishina's cross section times the incoherent scattering function, which accounts for binding.
  /// Doppler broadening is neglected.
  [[nodiscard]] QuantileTable compton(double energy) const;

  /// Thomson's cross section times the squared form factor. Anomalous scattering is neglected.
  [[nodiscard]] QuantileTable rayleigh(double energy) const;

 private:
  std::vector<double> log_scattering_function_, log_form_factor_squared_;
};

/// Of a photoelectron's 1 - cos against the photon: Sauter's (1931) K-shell form, used for all shells.
QuantileTable photoelectron_quantiles(double electron_energy);

/// Of the lesser member's share of a pair's kinetic energy: Bethe and Heitler's cross section with Tsai's
/// (1974) screening functions. That form fails near the threshold, where the share is taken as uniform.
QuantileTable pair_quantiles(const Material& material, double energy);

}  // namespace voxgray
