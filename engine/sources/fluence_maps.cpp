#include "engine/sources/fluence_maps.hpp"

#include "core/parallel.hpp"
#include "engine/sources/plan_tables.hpp"

namespace voxgray {

std::vector<float> fluence_maps(const Plan& plan, const Grid& grid, std::uint64_t histories,
                                std::uint64_t seed) {
  std::vector<float> maps(grid.voxel_count());
  const std::size_t pixels = maps.size() / plan.beams.size();
  for_each_in_parallel(plan.beams.size(), [&](std::size_t beam) {
    const Linac& linac = plan.linacs[plan.beams[beam].linac];
    const PlanTables tables({plan.linacs, {plan.beams[beam]}}, grid);
    const PlanView view = tables.view();
    const RandomKey key(seed);
    const double mean_energy = linac.spectrum.mean();
    std::vector<double> sums(pixels);
    for (std::uint64_t history = 0; history < histories && view.draw_count > 0; ++history) {
      HistoryStream stream = feeder_stream(history);
      const HeadRay ray = view.trace(stream, key);
      if (!view.emits_photons(*ray.source) || ray.source->way == HeadSource::Way::kWedgeScatter) continue;
      double carried = ray.weight * ray.energy_factor;  // in photons of the mean energy
      if (ray.crosses_metal()) {
        const RandomBlock words = stream.next(key);
        const float energy = draw_bin(view.bins, ray.source->bins, words.a)->energy(words.b);
        carried *= view.passing_metal(ray, ray.energy_factor * energy) * energy / mean_energy;
      }
      const Vec3d place =
          (vector_cast<double>(ray.at(view.heads[0].axis_distance)) - grid.min_corner()) / grid.spacing;
      if (place.x >= 0 && place.x < grid.size.x && place.y >= 0 && place.y < grid.size.y)
        sums[grid.index({static_cast<int>(place.x), static_cast<int>(place.y), 0})] += carried;
    }
    const double scale = tables.particles() / (static_cast<double>(histories) * linac.fluence_per_mu *
                                               grid.spacing.x * grid.spacing.y);
    for (std::size_t i = 0; i < pixels; ++i) maps[beam * pixels + i] = static_cast<float>(scale * sums[i]);
  });
  return maps;
}

}  // namespace voxgray
