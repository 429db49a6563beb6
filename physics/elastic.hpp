#pragma once

#include <span>
#include <vector>

#include "core/particle_kind.hpp"
#include "physics/material.hpp"

namespace voxgray {

/// Single elastic scattering: the screened Rutherford cross section times Mott's spin factor. Z(Z + 1) counts
/// the atomic electrons. The screening angle is Molière's (1947), from the element's form factor instead of
/// the Thomas-Fermi atom, with the low-energy damping of its Coulomb term by Seltzer (1988). The nucleus is
/// a point. Below some tens of keV in heavy elements this is a rough model.
class ElasticScattering {
 public:
  explicit ElasticScattering(const Material& material);

  /// For each interval of x = 1 - cos between the edges, the integral of x dσ in cm²/g.
  [[nodiscard]] std::vector<double> transport_shares(ParticleKind kind, double energy,
                                                     std::span<const double> edges) const;

  /// Transport mean free paths per g/cm².
  [[nodiscard]] double scattering_power(ParticleKind kind, double energy) const;

  /// The part of it that the atomic electrons cause.
  [[nodiscard]] double electron_share() const { return electron_share_; }

 private:
  struct Target {
    int atomic_number;
    double strength;           // Z(Z + 1) times the atoms in a gram
    double screening_squared;  // (momentum transfer)², in MeV²
  };
  std::vector<Target> targets_;
  double electron_share_ = 0;
};

}  // namespace voxgray
