#pragma once

#include <vector>

#include "core/particle_kind.hpp"
#include "physics/material.hpp"

/// The energy that electrons and positrons lose to atomic electrons.
namespace voxgray {

/// The density effect: the medium's polarisation lowers the stopping power at high energy. It is
/// Sternheimer's model, as given in the OpenMC manual. Each shell is an oscillator of strength f and
/// frequency ν, in units of the plasma frequency, and
///
///   δ = Σ f ln(1 + l² / (ν² + ⅔ f)) - l² / γ²,   where l solves   Σ f / (ν² + l²) = 1 / (βγ)².
///
/// Conduction electrons have ν = 0, and f in place of ⅔ f; only a pure element is taken to conduct. The ν are
/// the binding energies, scaled to give the material's I-value. δ does not scale with density, so each
/// density needs its own.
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

/// The unrestricted collision stopping power in MeV cm²/g, by Bethe's formula as given in the OpenMC manual.
/// With n electrons in a gram and τ = E/mc²,
///
///   S = 2π r² mc² n / β² × [ln(E²/I²) + ln(1 + τ/2) + F(τ) - δ],
///
/// where F depends on the charge. Shell corrections are neglected, as in NIST's ESTAR. It needs an energy
/// well above the atom's binding energies, and grows uncertain below 10 keV.
class CollisionStoppingPower {
 public:
  CollisionStoppingPower(const Material& material, double density);

  [[nodiscard]] double operator()(ParticleKind kind, double energy) const;

  /// The same in two steps, because δ takes long to find and serves both charges.
  [[nodiscard]] double density_correction(double energy) const { return density_correction_(energy); }
  [[nodiscard]] double with_correction(ParticleKind kind, double energy, double correction) const;

 private:
  double electrons_per_gram_;
  double mean_excitation_;
  DensityCorrection density_correction_;
};

/// Integrals over the Møller or Bhabha cross section of one atomic electron (ionisation.hpp). Losses above
/// the threshold are hard, and those below it are soft.
struct CollisionMoments {
  double hard_rate = 0;        // cm²
  double hard_loss = 0;        // MeV cm²
  double hard_scattering = 0;  // cm², weighted by the primary's 1 - cos
  double soft_variance = 0;    // MeV² cm²
};

CollisionMoments collision_moments(ParticleKind kind, double energy, double threshold);

}  // namespace voxgray
