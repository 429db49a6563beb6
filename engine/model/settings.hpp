#pragma once

#include <cstdint>

#include "engine/problem/problem.hpp"

/// The cutoffs, step lengths and variance reduction that a problem is run with.
namespace voxgray {

enum class VarianceReduction : std::uint8_t { kAuto, kOff };

/// The track-length estimator takes electrons as absorbed on the spot if their range is at most this part of
/// a voxel. It is a judgement: kerma then differs from dose by up to 0.5 %, where the dose halves in a voxel.
inline constexpr double kKermaRangeInVoxels = 0.05;

/// The transport settings in force: the user's, and defaults for the rest. Energies are in MeV.
struct TransportSettings {
  double electron_cutoff = 0;            // in the bulk; engine/model/zones.hpp explains the three
  double interface_electron_cutoff = 0;  // beside another composition, or the surface
  double gas_electron_cutoff = 0;        // in and beside voxels that a cut-off electron could cross
  double rejection_energy = 0;           // electrons below it that cannot leave their voxel end there
  double photon_cutoff = 0;
  double step_scattering = 0;  // the longest step, in transport mean free paths
  double step_mass = 0;        // the longest step, in g/cm² of water
  DensityEffect density_effect = DensityEffect::kLocal;
  int photon_splitting = 1;  // the most that a photon's secondaries are multiplied by; 1 is none
  bool track_length_estimator = false;
  int photon_roulette = 1;    // one in so many of a decay's photons is followed; 1 is all
  bool sealed_kerma = false;  // there are sealed sources, whose dose is always scored as kerma

  /// True without variance reduction, which conserves energy on average only.
  [[nodiscard]] bool analogue() const {
    return photon_splitting == 1 && !track_length_estimator && photon_roulette == 1 && !sealed_kerma;
  }

  bool operator==(const TransportSettings&) const = default;
};

/// The earlier ones are only for runs that were saved with them; see engine/saved_settings.hpp.
enum class Defaults : std::uint8_t { kPresent, kBeforeRelease05 };

/// Fills in the defaults. It builds no tables and reads no voxel, so it is quick.
TransportSettings settings_for(const Problem& problem, VarianceReduction variance_reduction,
                               Defaults defaults = Defaults::kPresent);

/// The same for a problem that is yet to be run. Throws InputError as check_sources_reach does.
TransportSettings resolve_settings(const Problem& problem, VarianceReduction variance_reduction);

}  // namespace voxgray
