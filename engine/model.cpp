#include "engine/model.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace voxgray {
namespace {

/// A narrow beam would keep its pencil shape through a whole step of air or lung. So a source's charged
/// particles begin with a step about as thick as the lightest voxel, and double it until it is the usual one.
int count_step_levels(const Problem& problem, const TransportSettings& settings) {
  const auto is_photon = [](const Source& source) { return source.particle == ParticleKind::kPhoton; };
  if (std::ranges::all_of(problem.sources, is_photon)) return 1;
  constexpr double kShortest = 1e-3;  // g/cm², about ten elastic collisions
  const double lightest = std::ranges::min(problem.phantom.fills, {}, &Fill::density).density;
  const double first = std::max(lightest * kCmPerMm * problem.phantom.grid.finest_spacing(), kShortest);
  return 1 + std::max(0, static_cast<int>(std::lround(std::log2(settings.step_mass / first))));
}

float tune(const char* name, float value) {
  const char* text = std::getenv(name);
  return text ? std::strtof(text, nullptr) : value;
}

}  // namespace

Model::Model(const Problem& problem, const TransportSettings& settings)
    : Model(problem, settings, max_history_energy(problem.sources), count_step_levels(problem, settings)) {}

Model::Model(const Problem& problem, const TransportSettings& settings, double max_energy, int step_levels)
    : map_(map_voxels(problem, settings)),
      photons_(problem.materials, settings.photon_cutoff, max_energy),
      charged_(problem.materials, map_.media, {settings.step_scattering, settings.step_mass, step_levels},
               settings.photon_cutoff, max_energy),
      majorants_(problem.phantom, photons_.view(), std::min(max_energy, 0.1)),
      sources_(problem.sources, problem.phantom.grid),
      channels_(problem),
      types_(1) {
  for (const VoxelMap::Type& type : std::span(map_.types).subspan(1)) {
    const Medium& medium = map_.media[type.medium];
    const double mass_per_mm = type.density * kCmPerMm;
    const double range =
        charged_.range_coefficient(type.medium, std::min(settings.electron_cutoff, max_energy));
    types_.push_back({static_cast<float>(mass_per_mm), static_cast<float>(medium.threshold),
                      static_cast<float>(range / mass_per_mm), static_cast<std::uint16_t>(type.medium),
                      static_cast<std::uint8_t>(medium.material), photons_.has_shells(medium.material)});
  }
  constants_.grid = BorderedGrid::around(problem.phantom.grid);
  // Estimators and stopping-power ratios can make a history score more than it brought.
  const bool bounded = settings.analogue() && problem.dose_quantity == DoseQuantity::kToMedium;
  constants_.scale = EnergyScale::for_histories_up_to(max_energy * (bounded ? 1 : 16));
  constants_.key = problem.seed;
  constants_.rejection_energy = static_cast<float>(settings.electron_cutoff);
  constants_.first_step_level = step_levels - 1;
  constants_.estimator = settings.track_length_estimator
                             ? Estimator::kTrackLength
                             : (settings.analogue() ? Estimator::kAnalogue : Estimator::kSplitting);
  constants_.max_splitting =
      settings.photon_splitting == 1 ? 1 : tune("SPLIT", static_cast<float>(settings.photon_splitting));
  constants_.splitting_per_mev = constants_.max_splitting * tune("SPLIT_PER", 1);

  constants_.scoring_points_per_mean_free_path = tune("POINTS", 8);
  constants_.first_kerma_type = map_.first_kerma_type;
}

}  // namespace voxgray
