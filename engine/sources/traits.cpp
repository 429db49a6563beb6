#include "engine/sources/traits.hpp"

#include <algorithm>

#include "engine/problem/particle.hpp"
#include "engine/sources/emissions.hpp"
#include "engine/sources/kinds.hpp"

namespace voxgray {

SourceTraits traits_of(const Source& source) {
  const auto of_sampled = [&](const SampledKind auto& kind) {
    SourceTraits traits{.emissions = emissions_of(source), .cell_width = cell_width(kind)};
    for (const std::vector<Emission>& group : emission_groups(source))
      traits.history_energy += most_carried(group);
    return traits;
  };
  const auto of_fed = [](const FedKind auto& kind) {
    SourceTraits traits = fed_traits(kind);
    traits.fed = true;
    return traits;
  };
  return visit_kind(source, of_sampled, of_fed, sealed_traits);
}

bool needs_transport(const Source& source) {
  return !source.nuclide || !emissions_of(source).empty();
}

DosePart part_of_fed(const Source& source) {
  double photons = 0;
  double charged = 0;
  for (const Emission& emission : traits_of(source).emissions)
    (has_charge(emission.particle) ? charged : photons) += emission.yield * emission.mean_energy();
  return charged > photons ? DosePart::kElectron : DosePart::kPhoton;
}

double max_particle_energy(std::span<const Source> sources) {
  double most = 0;
  for (const Source& source : sources) most = std::max(most, most_carried(traits_of(source).emissions));
  return most > 0 ? most : kMinEnergy;
}

double max_history_energy(std::span<const Source> sources) {
  double most = 0;
  for (const Source& source : sources) most = std::max(most, traits_of(source).history_energy);
  return most > 0 ? most : kMinEnergy;
}

double mean_alpha_energy(std::span<const Source> sources) {
  double energy = 0;
  double weight = 0;
  for (const Source& source : sources) {
    if (source.nuclide) energy += source.weight * source.nuclide->heavy_energy();
    weight += source.weight;
  }
  return energy / weight;
}

std::optional<std::uint64_t> history_limit(std::span<const Source> sources) {
  std::optional<std::uint64_t> limit;
  for (const Source& source : sources) {
    if (const std::optional<std::uint64_t> recorded = traits_of(source).recorded_histories)
      limit = std::min(limit.value_or(UINT64_MAX), *recorded);
  }
  return limit;
}

}  // namespace voxgray
