#include "engine/sources/emissions.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/problem/particle.hpp"

namespace voxgray {
namespace {

bool counts_to(std::optional<DosePart> part, ParticleKind particle) {
  return !part || *part == (has_charge(particle) ? DosePart::kElectron : DosePart::kPhoton);
}

std::vector<Emission> decay_emissions(const Nuclide& nuclide, std::optional<DosePart> part) {
  std::vector<Emission> emissions;
  Emission local{ParticleKind::kElectron, kMinEnergy, kMinEnergy, 0};  // stands for all that is softer
  for (Emission emission : nuclide.emissions) {
    if (!counts_to(part, emission.particle)) continue;
    if (emission.particle == ParticleKind::kPositron || emission.low >= kMinEnergy) {
      emission.low = std::max(emission.low, kMinEnergy);
      emission.high = std::max(emission.high, kMinEnergy);
      emissions.push_back(emission);
      continue;
    }
    if (emission.high > kMinEnergy) {
      const double above = emission.yield * (emission.high - kMinEnergy) / (emission.high - emission.low);
      emissions.push_back({emission.particle, kMinEnergy, emission.high, above});
      emission.high = kMinEnergy;
      emission.yield -= above;
    }
    local.yield += emission.yield * emission.mean_energy() / kMinEnergy;
  }
  emissions.push_back(local);
  // Like with like, so that the lanes of a warp do the same work, and a history's energy varies little.
  std::ranges::stable_sort(emissions, {}, [](const Emission& emission) {
    return std::pair(emission.low == emission.high, -emission.high);
  });
  return emissions;
}

}  // namespace

std::vector<Emission> spectrum_emissions(ParticleKind particle, const Spectrum& spectrum) {
  const auto& [edges, weights] = spectrum;
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<Emission> emissions;
  for (std::size_t i = 0; i < weights.size(); ++i)
    emissions.push_back({particle, edges[i], edges[i + 1], weights[i] / total});
  return emissions;
}

std::vector<Emission> emissions_of(const Source& source, std::optional<DosePart> part) {
  if (!source.nuclide && !counts_to(part, source.particle)) return {};
  std::vector<Emission> emissions = source.nuclide ? decay_emissions(*source.nuclide, part)
                                                   : spectrum_emissions(source.particle, source.spectrum);
  drop_empty(emissions);
  return emissions;
}

std::vector<std::vector<Emission>> emission_groups(const Source& source, std::optional<DosePart> part) {
  if (!source.nuclide) return {emissions_of(source, part)};
  std::vector<std::vector<Emission>> groups;
  double room = 0;  // the yield that the last group can still take
  for (Emission emission : emissions_of(source, part)) {
    double left = emission.yield;
    while (left > 0) {
      if (room <= 0) {
        groups.emplace_back();
        room = 1;
      }
      emission.yield = std::min(left, room);
      room -= emission.yield;
      left -= emission.yield;
      groups.back().push_back(emission);
    }
  }
  return groups;
}

std::vector<SourceBin> bins_of(std::span<const Emission> emissions) {
  std::vector<double> yields;
  for (const Emission& emission : emissions) yields.push_back(emission.yield);
  const std::vector<AliasColumn> columns = make_alias_table(yields);
  std::vector<SourceBin> bins;
  for (const auto& [particle, low, high, yield] : emissions)
    bins.push_back(
        {static_cast<float>(low), static_cast<float>(high - low), columns[bins.size()], 0, particle});
  return bins;
}

std::vector<Emission> in_narrow_bins(std::span<const Emission> emissions) {
  constexpr double kWidestRatio = 1.01;
  std::vector<Emission> narrow;
  for (const Emission& whole : emissions) {
    if (whole.low == whole.high) narrow.push_back(whole);
    double low = whole.low;
    while (low < whole.high) {
      const double high = std::min(kWidestRatio * low, whole.high);
      narrow.push_back({whole.particle, low, high, whole.yield * (high - low) / (whole.high - whole.low)});
      low = high;
    }
  }
  return narrow;
}

void drop_empty(std::vector<Emission>& emissions) {
  std::erase_if(emissions, [](const Emission& emission) { return !(emission.yield > 0); });
}

double most_carried(std::span<const Emission> emissions) {
  float most = 0;
  for (const Emission& emission : emissions)
    most = std::max(most, carried_energy(emission.particle, static_cast<float>(emission.high)));
  return static_cast<double>(most);
}

}  // namespace voxgray
