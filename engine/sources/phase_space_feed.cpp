#include "engine/sources/phase_space_feed.hpp"

namespace voxgray {

void feed_groups(const PhaseSpace& file, const Grid& grid, HistoryRange histories,
                 const std::function<bool(HistoryRange groups, const ParticleGroups&)>& take) {
  // Rounded up, so that the first history has the first group.
  const auto groups_before = [&](std::uint64_t history) {
    return static_cast<std::uint64_t>((__uint128_t{history} * file.groups + file.histories - 1) /
                                      file.histories);
  };
  const auto turned = [&](Vec3 v) {
    return double{v.x} * file.axes[0] + double{v.y} * file.axes[1] + double{v.z} * file.axes[2];
  };
  ParticleGroups piece;
  const std::uint64_t end = groups_before(histories.first + histories.count);
  for (std::uint64_t first = groups_before(histories.first); first < end; first += piece.starts.size() - 1) {
    file.read(first, end - first, piece);
    for (Particle& particle : piece.particles) {
      particle.position =
          vector_cast<float>((file.origin + turned(particle.position) - grid.min_corner()) / grid.spacing);
      particle.direction = vector_cast<float>(normalized(turned(particle.direction)));
      particle.weight /= static_cast<float>(file.uses);
      particle.from_source = true;
    }
    if (!piece.particles.empty() && !take({first, piece.starts.size() - 1}, piece)) return;
  }
}

}  // namespace voxgray
