#include "engine/model/model.hpp"

#include <algorithm>
#include <cmath>

#include "core/assert.hpp"
#include "engine/sources/traits.hpp"

namespace voxgray {
namespace {

/// A narrow beam would keep its pencil shape through a whole step of air or lung. So a source's charged
/// particles begin with a step about as thick as the lightest voxel, and double it, level by level, until it
/// is the usual one. Decays that fill a volume have no shape to lose.
int count_step_levels(const Problem& problem, const TransportSettings& settings) {
  const auto needs_short_steps = [](const Source& source) {
    return source.nuclide ? !traits_of(source).cell_width : source.particle != ParticleKind::kPhoton;
  };
  if (std::ranges::none_of(problem.sources, needs_short_steps)) return 1;
  constexpr double kShortest = 1e-3;  // g/cm², about ten elastic collisions
  const double lightest = std::ranges::min(problem.phantom->fills, {}, &Fill::density).density;
  const double first = std::max(lightest * kCmPerMm * problem.phantom->grid.finest_spacing(), kShortest);
  return 1 + std::max(0, static_cast<int>(std::lround(std::log2(settings.step_mass / first))));
}

/// The tally's unit follows from the most that a history can score in one voxel.
EnergyScale scale_for(const Problem& problem, const TransportSettings& settings) {
  // Estimators and stopping-power ratios can make a history score more than it brought. The room for that is
  // a judgement, and costs four of 32 bits; a history that exceeds it fails the run.
  constexpr double kHeadroom = 16;
  const bool bounded = settings.analogue() && problem.dose_quantity == DoseQuantity::kToMedium;
  return EnergyScale::for_histories_up_to(max_history_energy(problem.sources) * (bounded ? 1 : kHeadroom));
}

/// The variances of two passes add only if they share no random numbers, so the photons get a key of their
/// own. It is so far from the seed that no other run of a merge will have it. The bits are arbitrary.
std::uint64_t seed_of_pass(std::uint64_t seed, std::optional<DosePart> pass) {
  constexpr std::uint64_t kPhotonBits = 0xC3A5'7D19'6E4B'82F1;
  return pass == DosePart::kPhoton ? seed ^ kPhotonBits : seed;
}

Estimator estimator_of(const TransportSettings& settings, bool suits_track_length) {
  if (settings.track_length_estimator)
    return suits_track_length ? Estimator::kTrackLength : Estimator::kKermaAtSites;
  return settings.photon_splitting > 1 ? Estimator::kSplitting : Estimator::kAnalogue;
}

}  // namespace

void ModelParts::turn_to(const Problem& problem) {
  if (problem.phantom == phantom_ && problem.materials == materials_) return;
  *this = {};
  materials_ = problem.materials;
  phantom_ = problem.phantom;
}

std::shared_ptr<const MatterTables> ModelParts::matter(const Problem& problem, const TableRecipe& recipe) {
  turn_to(problem);
  return matter_.get(recipe, [&] {
    const FillRoles roles = fill_roles(problem, recipe.settings, recipe.max_energy);
    return MatterTables(problem, recipe, maps_.get(roles, [&] { return map_voxels(*phantom_, roles); }));
  });
}

std::shared_ptr<const ChannelTable> ModelParts::channels(const Problem& problem) {
  turn_to(problem);
  return channels_.get(problem.structures, [&] { return ChannelTable(*phantom_, *problem.structures); });
}

Model::Model(const Problem& problem, const TransportSettings& settings, ModelParts& parts,
             std::optional<DosePart> pass)
    : layout_(problem.phantom->grid, problem.structures->size(), problem.dose_quantity,
              problem.has_sealed()) {
  const Grid& grid = problem.phantom->grid;
  VOXGRAY_ASSERT(problem.phantom->voxels.size() == grid.voxel_count());
  const int step_levels = count_step_levels(problem, settings);
  matter_ = parts.matter(problem, {settings, max_particle_energy(problem.sources), step_levels});
  sources_ = std::make_shared<const SourceTables>(problem.sources, grid, pass);
  if (sources_->has_sealed()) sealed_ = std::make_shared<const SealedTables>(problem, settings.photon_cutoff);
  channels_ = parts.channels(problem);

  constants_.grid = BorderedGrid::around(grid);
  constants_.channels.count = layout_.channel_count();
  constants_.channels.keeps_absorbed = layout_.keeps_absorbed();
  constants_.channels.to_water = problem.dose_quantity == DoseQuantity::kToWater;
  constants_.channels.has_structures = !problem.structures->empty();
  constants_.scale = scale_for(problem, settings);
  constants_.key = seed_of_pass(problem.seed, pass);
  constants_.rejection_energy = static_cast<float>(settings.rejection_energy);
  constants_.first_step_level = step_levels - 1;
  constants_.estimator = estimator_of(settings, matter_->suits_track_length(grid));
  constants_.max_splitting = static_cast<float>(settings.photon_splitting);
  constants_.least_photon_weight =
      settings.photon_roulette > 1 ? static_cast<float>(settings.photon_roulette) : 0;
  VOXGRAY_ASSERT(constants_.tally_size() == layout_.size());
}

}  // namespace voxgray
