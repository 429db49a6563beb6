#include "engine/model/settings.hpp"

#include <algorithm>
#include <cmath>

#include "engine/sources/reach.hpp"
#include "engine/sources/traits.hpp"
#include "physics/charged_tables.hpp"

namespace voxgray {
namespace {

// The defaults trade bias for speed. They are judgements, not results of a theory: tests/validation checks
// them against finer settings, the Fano theorem and other codes. Energies are in MeV.

/// An electron at the cutoff has a range of at most this part of a voxel of water, which gives voxels of 2 mm
/// the highest cutoff.
constexpr double kCutoffRangeInVoxels = 0.23;
/// Coarser voxels get no higher cutoff: an electron of 0.2 MeV already travels about 2 mm in lung.
constexpr double kHighestElectronCutoff = 0.2;
/// A source's charged particles are followed down to a twentieth of their mean energy, so that little of
/// their range is left to the last, straight flight.
constexpr double kSourceEnergyPerCutoff = 20;
/// Decays are *spread* if they fill a box, or an image's voxels, wider than their charged particles' range.
/// Their tracks then start and end everywhere and in all directions, as those of a photon's electrons do. The
/// errors of long steps and of last flights cancel, so they are followed only down to a quarter.
constexpr double kSpreadEnergyPerCutoff = 4;
/// The bulk's cutoff over that at interfaces and that in gas, where short tracks are out of equilibrium.
constexpr double kInterfaceRefinement = 4, kGasRefinement = 20;
/// Those two go no lower than this, unless the bulk's does. The range in water is then under a micrometre.
constexpr double kFinestZoneCutoff = 0.005;

/// A photon of 10 keV travels about 2 mm in water, and carries little of a megavoltage beam's energy. Softer
/// sources are followed to kMinEnergy: those below kMegavoltage, or with a mean below kSoftPhotons.
constexpr double kMegavoltagePhotonCutoff = 0.01;
constexpr double kMegavoltage = 1, kSoftPhotons = 0.5;

/// The longest step, in transport mean free paths. With 0.15 and kLongestStepMass, an electron beam's depth
/// dose errs by up to about 1 % of its maximum, and with twice both by up to 3 %. The electrons that photons
/// set free start everywhere, which averages such errors out.
constexpr double kChargedBeamStep = 0.15, kPhotonBeamStep = 0.3;
/// The longest step as a mass of water: so many voxels, within these bounds in g/cm².
constexpr double kStepInVoxels = 1.25;
constexpr double kShortestStepMass = 1e-5, kLongestStepMass = 0.25;

/// The most that a photon is split, which pays only where electrons cross many voxels: above kMegavoltage.
constexpr int kPhotonSplitting = 5;
/// One in so many of the photons of spread decays is followed. More would gain little where there is
/// activity, and would cost much where there is none.
constexpr int kPhotonRoulette = 3;
/// Kerma is scored if an electron of the photons' mean energy has a range of at most this part of a voxel.
/// Beyond, most of a voxel lies within range of a face, where the electrons are followed anyway.
constexpr double kLongestKermaRange = 0.1;

/// The highest of a ladder of round energies whose range in water is within the mass.
double energy_within_range(double mass) {
  for (const double decade : {0.1, 0.01, 0.001}) {
    for (const double rung : {8.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.5, 1.2, 1.0}) {
      const double energy = rung * decade;
      if (energy <= kHighestElectronCutoff && collision_range(reference_water(), energy) <= mass)
        return energy;
    }
  }
  return kMinEnergy;
}

/// Each is unset if the source has too few such particles to matter.
struct TypicalEnergies {
  std::optional<double> photons, charged;
};

/// The mean energies of a source's particles. A decay's many soft particles say little about its dose, so
/// there the mean is weighted by energy.
TypicalEnergies typical_energies(const SourceTraits& source, bool decays) {
  // Against the charged particles, by the weights of the mean.
  constexpr double kLeastPhotonShare = 0.01;
  // Against the photons, by energy. A linac's few electrons have a broad spectrum, and no fine detail.
  constexpr double kLeastFedChargedShare = 0.05;

  struct Sums {
    double weight = 0, moment = 0;
  } photons, charged;
  for (const Emission& emission : source.emissions) {
    Sums& sums = emission.particle == ParticleKind::kPhoton ? photons : charged;
    const double weight = emission.yield * (decays ? emission.mean_energy() : 1);
    sums.weight += weight;
    sums.moment += weight * emission.mean_energy();
  }
  TypicalEnergies energies;
  if (photons.weight > kLeastPhotonShare * charged.weight) energies.photons = photons.moment / photons.weight;
  const double negligible = source.fed ? kLeastFedChargedShare * photons.moment : 0;
  if (charged.moment > negligible) energies.charged = charged.moment / charged.weight;
  return energies;
}

/// Whether photons, those of annihilation included, and charged particles each bring a tenth of the energy at
/// least. With fewer photons, Russian roulette would save no time; with more, their noise is all that counts.
bool shares_energy(const SourceTraits& source) {
  constexpr double kLeastShare = 0.1;
  double photons = 0;
  double charged = 0;
  for (const Emission& emission : source.emissions) {
    (has_charge(emission.particle) ? charged : photons) += emission.yield * emission.mean_energy();
    if (annihilates(emission.particle)) photons += emission.yield * 2 * kElectronMass;
  }
  return std::min(photons, charged) >= kLeastShare * (photons + charged);
}

/// What the sources, taken together, ask of the settings. The most demanding one decides each.
struct Demands {
  double electron_cutoff = kHighestElectronCutoff;
  double photon_energy = kMinEnergy;  // the mean
  bool soft_photons = false;
  bool photons_only = true, decays_only = true;
  bool charged_start_everywhere = true;  // as the electrons of photons do, and those of spread decays
  bool gains_by_roulette = true;
  bool allow_variance_reduction = true;
  bool sealed_only = true;
};

Demands demands_of(std::span<const Source> sources, Defaults defaults) {
  Demands demands;
  for (const Source& source : sources) {
    const SourceTraits traits = traits_of(source);
    demands.sealed_only &= traits.sealed;
    if (traits.sealed) {  // its transport needs only the photons' cutoff
      demands.soft_photons = true;
      continue;
    }
    const auto [photons, charged] = typical_energies(traits, source.nuclide.has_value());
    const bool spread =
        defaults == Defaults::kPresent && source.nuclide && charged &&
        collision_range(reference_water(), *charged) < kCmPerMm * traits.cell_width.value_or(0);
    if (charged) {
      const double cutoff = *charged / (spread ? kSpreadEnergyPerCutoff : kSourceEnergyPerCutoff);
      demands.electron_cutoff = std::clamp(cutoff, kMinEnergy, demands.electron_cutoff);
    }
    demands.charged_start_everywhere &= !charged || spread;
    demands.gains_by_roulette &= spread && shares_energy(traits);
    demands.photon_energy = std::max(demands.photon_energy, photons.value_or(0));
    demands.soft_photons |= photons && *photons < kSoftPhotons;
    demands.photons_only &= !charged;
    demands.decays_only &= source.nuclide.has_value();
    demands.allow_variance_reduction &= traits.allows_variance_reduction;
  }
  return demands;
}

}  // namespace

TransportSettings resolve_settings(const Problem& problem, VarianceReduction variance_reduction) {
  check_sources_reach(problem);
  return settings_for(problem, variance_reduction);
}

TransportSettings settings_for(const Problem& problem, VarianceReduction variance_reduction,
                               Defaults defaults) {
  const double voxel_of_water = kCmPerMm * problem.phantom->grid.finest_spacing();  // g/cm²
  const double voxel_cutoff = energy_within_range(kCutoffRangeInVoxels * voxel_of_water);
  const double max_energy = max_particle_energy(problem.sources);
  const Demands demands = demands_of(problem.sources, defaults);
  const TransportOptions& options = problem.transport;

  TransportSettings settings;
  settings.electron_cutoff =
      options.electron_cutoff.value_or(std::min(voxel_cutoff, demands.electron_cutoff));
  const double finest_cutoff = std::min(settings.electron_cutoff, kFinestZoneCutoff);
  settings.interface_electron_cutoff =
      std::max(settings.electron_cutoff / kInterfaceRefinement, finest_cutoff);
  settings.gas_electron_cutoff = std::max(settings.electron_cutoff / kGasRefinement, finest_cutoff);
  // Most of a decay's electrons cannot leave their voxel, and need not be followed down to the low cutoff.
  settings.rejection_energy =
      demands.decays_only && !options.electron_cutoff ? voxel_cutoff : settings.electron_cutoff;
  const bool soft = max_energy < kMegavoltage || demands.soft_photons;
  settings.photon_cutoff = options.photon_cutoff.value_or(soft ? kMinEnergy : kMegavoltagePhotonCutoff);
  settings.step_scattering =
      options.step_scattering.value_or(demands.charged_start_everywhere ? kPhotonBeamStep : kChargedBeamStep);
  settings.step_mass = options.step_mass.value_or(
      std::clamp(kStepInVoxels * voxel_of_water, kShortestStepMass, kLongestStepMass));
  settings.density_effect = options.density_effect;
  settings.sealed_kerma = problem.has_sealed();

  if (variance_reduction == VarianceReduction::kOff || !demands.allow_variance_reduction ||
      demands.sealed_only)
    return settings;
  if (demands.photons_only) {
    const auto stays = [&](double energy, double range_in_voxels) {
      return energy < settings.electron_cutoff &&
             collision_range(reference_water(), energy) < range_in_voxels * voxel_of_water;
    };
    const bool pays = defaults == Defaults::kPresent
                          ? max_energy <= kMegavoltage && stays(demands.photon_energy, kLongestKermaRange)
                          : stays(max_energy, kKermaRangeInVoxels);
    settings.track_length_estimator = pays && problem.dose_quantity == DoseQuantity::kToMedium;
    if (max_energy > kMegavoltage) settings.photon_splitting = kPhotonSplitting;
  } else if (demands.gains_by_roulette) {
    settings.photon_roulette = kPhotonRoulette;
  }
  return settings;
}

}  // namespace voxgray
