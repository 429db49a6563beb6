#include "engine/model/matter_tables.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "core/assert.hpp"

namespace voxgray {
namespace {

/// Steps in gas are of the second level, so there are two even if no source needs them.
StepLimits step_limits(const TableRecipe& recipe) {
  return {recipe.settings.step_scattering, recipe.settings.step_mass, std::max(recipe.step_levels, 2)};
}

}  // namespace

MatterTables::Media MatterTables::find_media(const VoxelMap& map, std::span<const Material> materials,
                                             const TransportSettings& settings) {
  // Densities within 5 % share the tables of the first of them; the stopping power moves by under 0.2 %.
  constexpr double kLogDensityBin = 0.05;
  Media media{{}, {0}};  // the border has none
  std::map<std::tuple<int, long, double>, int> numbers;
  for (const auto& [fill, zone] : std::span(map.types).subspan(1)) {
    const bool local = settings.density_effect == DensityEffect::kLocal;
    const Medium medium{fill.material, local ? fill.density : materials[fill.material].density,
                        electron_cutoff(settings, zone)};
    const std::tuple key{medium.material, std::lround(std::log(medium.density) / kLogDensityBin),
                         medium.threshold};
    const auto [entry, added] = numbers.try_emplace(key, static_cast<int>(media.list.size()));
    if (added) media.list.push_back(medium);
    media.of_type.push_back(entry->second);
  }
  return media;
}

MatterTables::MatterTables(const Problem& problem, const TableRecipe& recipe,
                           std::shared_ptr<const VoxelMap> map)
    : map_(std::move(map)),
      media_(find_media(*map_, problem.materials, recipe.settings)),
      photons_(problem.materials, recipe.settings.photon_cutoff, recipe.max_energy),
      charged_(problem.materials, media_.list, step_limits(recipe), recipe.settings.photon_cutoff,
               recipe.max_energy),
      majorants_(*problem.phantom, map_->blocks, photons_.view(), recipe.settings, recipe.max_energy),
      types_(1) {
  VOXGRAY_ASSERT(problem.materials.size() <= UINT8_MAX + 1);
  const double rejection_energy = std::min(recipe.settings.rejection_energy, recipe.max_energy);
  for (std::size_t number = 1; number < map_->types.size(); ++number) {
    const auto& [fill, zone] = map_->types[number];
    const int medium = media_.of_type[number];
    const double mass_per_mm = fill.density * kCmPerMm;
    const double range = charged_.range_coefficient(medium, rejection_energy);
    // Across a gap, errors in the angles of the last steps before it grow into errors of position.
    const bool halves_steps = zone == Zone::kGas;
    types_.push_back({static_cast<float>(mass_per_mm), static_cast<float>(media_.list[medium].threshold),
                      static_cast<float>(range / mass_per_mm), static_cast<std::uint16_t>(medium),
                      static_cast<std::uint8_t>(fill.material), photons_.has_shells(fill.material),
                      halves_steps});
  }
}

}  // namespace voxgray
