#pragma once

#include <vector>

#include "core/particle_kind.hpp"
#include "physics/material.hpp"

namespace voxgray {

/// The density effect δ by Sternheimer's oscillator model (Sternheimer, Berger and Seltzer 1984), with the
/// shells' energies scaled to give the material's I-value. It does not scale with density.
class DensityCorrection {
 public:
  DensityCorrection(const Material& material, double density);

  [[nodiscard]] double operator()(double energy) const;

 private:
  struct Level {
    double strength;
    double frequency_squared;  // in units of the plasma frequency
    double shifted_squared;    // with the Lorentz-Lorenz shift
  };
  std::vector<Level> levels_;
};

/// The unrestricted collision stopping power in MeV cm²/g by Bethe's theory (ICRU Report 37, without shell
/// corrections, like ESTAR). It grows uncertain below 10 keV.
class CollisionStoppingPower {
 public:
  CollisionStoppingPower(const Material& material, double density);

  [[nodiscard]] double operator()(ParticleKind kind, double energy) const;

 private:
  double electrons_per_gram_;
  double mean_excitation_;
  DensityCorrection density_correction_;
};

/// Integrals over the Møller or Bhabha cross section of one electron, either side of a threshold.
struct CollisionMoments {
  double hard_rate = 0;        // cm²
  double hard_loss = 0;        // MeV cm²
  double hard_scattering = 0;  // cm², weighted by the primary's 1 - cos
  double soft_variance = 0;    // MeV² cm²
};

CollisionMoments collision_moments(ParticleKind kind, double energy, double threshold);

}  // namespace voxgray
