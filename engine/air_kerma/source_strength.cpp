#include "engine/air_kerma/source_strength.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "engine/air_kerma/air_kerma.hpp"
#include "engine/sources/active_volume.hpp"
#include "engine/sources/emissions.hpp"

namespace voxgray {
namespace {

constexpr double kApertureAngle = 7.6 * kRadiansPerDegree;

/// A capsule is the same from all sides. So a photon that leaves with this component along its axis counts
/// for the share of all azimuths at which it would be in the aperture.
double share_in_aperture(double along_axis) {
  const double cosine = std::cos(kApertureAngle) / std::sqrt(std::max(1 - square(along_axis), 1e-12));
  return cosine < 1 ? std::acos(cosine) / kPi : 0;
}

// Few photons go into the aperture by chance. So each history sends its photon straight there, and scores
// what would get through. It also follows one in a random direction, which scores only after it has collided.
Estimate simulate_strength(const Capsule& capsule) {
  constexpr std::uint64_t kHistories = 1 << 20;
  const auto& [solids, materials] = capsule.assembly;
  const TablesWithAir tables(materials, most_carried(capsule.photons));
  const LoneBody body(solids, materials, tables.view());
  const std::vector<ActiveRing> rings = active_rings(solids);
  const std::vector<SourceBin> lines = bins_of(capsule.photons);
  const EmissionTotal total = emission_total(capsule.photons, ParticleKind::kPhoton);
  const float least_energy = total.energy / total.yield > 0.05 ? 0.01f : 0.005f;
  const auto kerma = [&](float energy) { return energy >= least_energy ? tables.air_kerma(energy) : 0; };
  const double depth_of_cone = 1 - std::cos(kApertureAngle);

  const auto score = [&](HistoryStream& stream, const RandomKey& key) {
    const Vec3 start =
        point_in_rings(rings.data(), static_cast<std::uint32_t>(rings.size()), stream.next(key));
    const RandomBlock words = stream.next(key);
    const float energy =
        draw_bin(lines.data(), {0, static_cast<std::uint32_t>(lines.size())}, words.a)->energy(words.b);
    const Vec3 aimed =
        deflected({1, 0, 0}, static_cast<float>(depth_of_cone) * uniform(words.c), uniform(words.d));
    const double direct =
        kerma(energy) * std::exp(-body.fly({start, aimed}, energy, HUGE_VALF).optical_depth);

    double scattered = 0;
    RandomWords rng(stream, key.seed());
    const float polar = uniform(rng());
    const Vec3 direction = isotropic_direction(polar, uniform(rng()));
    body.follow(start, {direction, energy}, rng,
                [&](const SolidRay& ray, float left, const LoneBody::FlightEnd& end, bool is_first) {
                  if (end.solid == nullptr && !is_first)
                    scattered += kerma(left) * share_in_aperture(ray.direction.z);
                });
    return std::array{total.yield * (direct / (4 * kPi) + scattered / (2 * kPi * depth_of_cone))};
  };
  return estimate_means<1>(kHistories, score).front();
}

}  // namespace

Estimate air_kerma_per_decay(const Capsule& capsule) {
  constexpr std::size_t kMostKept = 16;
  static std::mutex guard;
  static std::vector<std::pair<Capsule, Estimate>> kept;
  {
    const std::scoped_lock lock(guard);
    const auto known = std::ranges::find(kept, capsule, &std::pair<Capsule, Estimate>::first);
    if (known != kept.end()) return known->second;
  }
  const Estimate estimate = simulate_strength(capsule);
  const std::scoped_lock lock(guard);
  if (kept.size() == kMostKept) kept.erase(kept.begin());
  kept.emplace_back(capsule, estimate);
  return estimate;
}

}  // namespace voxgray
