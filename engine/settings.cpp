#include "engine/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "core/errors.hpp"
#include "engine/sources/source_tables.hpp"
#include "physics/charged_tables.hpp"

namespace voxgray {
namespace {

constexpr double kHighestDefaultCutoff = 0.2;

/// The highest of a ladder of round energies whose range in water is within the mass.
double energy_within_range(double mass) {
  for (const double decade : {0.1, 0.01, 0.001}) {
    for (const double rung : {8.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.5, 1.2, 1.0}) {
      const double energy = rung * decade;
      if (energy <= kHighestDefaultCutoff && collision_range(reference_water(), energy) <= mass)
        return energy;
    }
  }
  return kMinEnergy;
}

void check_sources_reach(const Problem& problem) {
  for (std::size_t i = 0; i < problem.sources.size(); ++i) {
    if (reaches_grid(problem.sources[i], problem.phantom.grid)) continue;
    const Vec3d low = problem.phantom.grid.min_corner();
    const Vec3d high = problem.phantom.grid.max_corner();
    throw InputError(fmt::format(
        "sources[{}]: the source never reaches the phantom: none of a million trial particles enters the box "
        "from ({:g}, {:g}, {:g}) to ({:g}, {:g}, {:g}) mm; check its position and direction",
        i, low.x, low.y, low.z, high.x, high.y, high.z));
  }
}

}  // namespace

TransportSettings resolve_settings(const Problem& problem, VarianceReduction variance_reduction) {
  check_sources_reach(problem);
  const double voxel_of_water = kCmPerMm * problem.phantom.grid.finest_spacing();  // g/cm²
  const double max_energy = max_history_energy(problem.sources);
  bool photons_only = true;
  double electron_cutoff = energy_within_range(0.23 * voxel_of_water);
  double photon_cutoff = max_energy < 1 ? kMinEnergy : 0.01;
  for (const Source& source : problem.sources) {
    if (source.particle == ParticleKind::kPhoton) {
      if (mean_energy(source.spectrum) < 0.5) photon_cutoff = kMinEnergy;
    } else {
      photons_only = false;
      electron_cutoff = std::clamp(mean_energy(source.spectrum) / 20, kMinEnergy, electron_cutoff);
    }
  }

  const TransportOptions& options = problem.transport;
  TransportSettings settings;
  settings.electron_cutoff = options.electron_cutoff.value_or(electron_cutoff);
  const double finest_cutoff = std::min(settings.electron_cutoff, 0.005);
  settings.interface_electron_cutoff = std::max(settings.electron_cutoff / 4, finest_cutoff);
  settings.gas_electron_cutoff = std::max(settings.electron_cutoff / 20, finest_cutoff);
  settings.photon_cutoff = options.photon_cutoff.value_or(photon_cutoff);
  settings.step_scattering = options.step_scattering.value_or(photons_only ? 0.3 : 0.15);
  settings.step_mass = options.step_mass.value_or(std::clamp(1.25 * voxel_of_water, 1e-5, 0.25));
  settings.density_effect = options.density_effect;

  if (variance_reduction == VarianceReduction::kAuto && photons_only) {
    settings.track_length_estimator =
        problem.dose_quantity == DoseQuantity::kToMedium && max_energy < settings.electron_cutoff &&
        collision_range(reference_water(), max_energy) < kKermaRangeInVoxels * voxel_of_water;
    if (max_energy > 1) settings.photon_splitting = 5;
  }
  return settings;
}

}  // namespace voxgray
