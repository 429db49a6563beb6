#include "engine/sources/traits.hpp"

#include <algorithm>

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
  return visit_kind(source, of_sampled, of_fed);
}

double max_particle_energy(std::span<const Source> sources) {
  double most = 0;
  for (const Source& source : sources) most = std::max(most, most_carried(traits_of(source).emissions));
  return most;
}

double max_history_energy(std::span<const Source> sources) {
  double most = 0;
  for (const Source& source : sources) most = std::max(most, traits_of(source).history_energy);
  return most;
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
