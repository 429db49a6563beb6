#include "engine/sources/reach.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>

#include "core/errors.hpp"
#include "engine/sources/kinds.hpp"
#include "engine/sources/traits.hpp"
#include "engine/sources/trial.hpp"

namespace voxgray {
namespace {

bool a_trial_particle_enters(const Source& source, const Grid& grid) {
  constexpr std::uint64_t kTrials = 1'000'000;  // a fraction of a second, if all of them miss
  const BorderedGrid bordered = BorderedGrid::around(grid);
  bool entered = false;
  try_particles(source, grid, kTrials, [&](Particle particle) {
    entered = enter_grid(bordered, particle);
    return !entered;
  });
  return entered;
}

/// enter_grid is exact along the axis of the face that a particle enters by. Along another axis it errs in
/// proportion to the way flown, which must stay a small part of a voxel.
bool is_too_far(const BoxEmitter& origin, const Grid& grid) {
  constexpr double kMostError = 0.1;  // voxels
  int rough_axes = 0;
  for (int i = 0; i < 3; ++i) {
    const double way = std::max(grid.min_corner()[i] - origin.max[i], origin.min[i] - grid.max_corner()[i]);
    if (static_cast<double>(kFlightError) * way > kMostError * grid.spacing[i]) ++rough_axes;
  }
  return rough_axes > 1;
}

bool has_dwell_inside(const Sealed& sealed, const Grid& grid) {
  return std::ranges::any_of(sealed.dwells,
                             [&](const Dwell& dwell) { return grid.holds(dwell.pose.position); });
}

std::optional<std::string> complaint_about(const Source& source, const Problem& problem) {
  const Grid& grid = problem.phantom->grid;
  const Vec3d low = grid.min_corner();
  const Vec3d high = grid.max_corner();
  const std::string box = fmt::format("the box from ({:g}, {:g}, {:g}) to ({:g}, {:g}, {:g}) mm", low.x,
                                      low.y, low.z, high.x, high.y, high.z);
  const Reach reach = visit_kind(
      source, [&](const SampledKind auto& kind) { return reach_of(kind, grid); },
      [](const FedKind auto& /*kind*/) { return Reach{}; },
      [&](const Sealed& sealed) { return Reach{.emits_inside = has_dwell_inside(sealed, grid)}; });
  if (reach.emits_inside.has_value()) {
    if (*reach.emits_inside) return std::nullopt;
    return fmt::format(
        "the source never reaches the phantom: none of its activity lies in {}; check its position", box);
  }
  if (reach.origin && is_too_far(*reach.origin, grid)) {
    return fmt::format(
        "the source is too far from {} for voxels so small: rounding would decide which one a particle "
        "enters; move it nearer, put it on an axis of the phantom, or use a parallel beam",
        box);
  }
  if (!needs_transport(source)) return std::nullopt;  // no trial has a particle
  if (a_trial_particle_enters(source, grid)) return std::nullopt;
  const double share = reach.entering_share;
  if (share == 0) {
    return fmt::format(
        "the source never reaches the phantom: none of a million trial particles enters {}; check its "
        "position and direction",
        box);
  }
  if (share * static_cast<double>(problem.histories) >= 1) return std::nullopt;
  return fmt::format(
      "the source never reaches the phantom in {} histories: only one particle in {:.1e} enters {}; check "
      "its position, give far more histories, or aim a narrow beam at the phantom",
      problem.histories, 1 / share, box);
}

}  // namespace

void check_sources_reach(const Problem& problem) {
  for (std::size_t i = 0; i < problem.sources.size(); ++i) {
    if (const std::optional<std::string> complaint = complaint_about(problem.sources[i], problem))
      throw InputError(fmt::format("sources[{}]: {}", i, *complaint));
  }
}

}  // namespace voxgray
