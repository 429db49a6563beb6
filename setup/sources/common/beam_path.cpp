#include "setup/sources/common/beam_path.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/math.hpp"
#include "engine/sources/trial.hpp"

namespace voxgray {
namespace {

// In g/cm³: any lung is denser than the first, and fat is denser than the second.
constexpr double kAirBelow = 0.05, kSolidAbove = 0.6;

// In mm of water. At megavoltage energies, 3 mm change the dose beyond them by about 1 %.
constexpr double kMostCropped = 3, kMostCleared = 5;

std::optional<std::size_t> voxel_holding(const Grid& grid, Vec3d place) {
  const Vec3d cell = (place - grid.min_corner()) / grid.spacing;
  for (int axis = 0; axis < 3; ++axis) {
    if (!(cell[axis] >= 0 && cell[axis] < grid.size[axis])) return std::nullopt;
  }
  return grid.index(vector_cast<int>(cell));
}

/// The densities at a place, in g/cm³: what the phantom has kept, what clearing took from it, and what it
/// would have without the crop. Each is zero beyond its grid.
struct PathDensities {
  const Phantom& phantom;
  const PatientFindings& findings;

  explicit PathDensities(const Patient& patient) : phantom(*patient.phantom), findings(patient.findings) {}

  [[nodiscard]] double kept(Vec3d place) const {
    const auto voxel = voxel_holding(phantom.grid, place);
    return voxel ? phantom.density(*voxel) : 0;
  }
  [[nodiscard]] double cleared(Vec3d place) const {
    const auto voxel = voxel_holding(phantom.grid, place);
    return voxel && !findings.cleared.empty() ? findings.cleared[*voxel] : 0;
  }
  [[nodiscard]] double uncropped(Vec3d place) const {
    if (findings.uncropped.empty()) return kept(place);
    const auto voxel = voxel_holding(findings.uncropped_grid, place);
    return voxel ? findings.uncropped[*voxel] : 0;
  }

  /// Whether all was solid around the place before clearing, as it is not in a shell or a mask.
  [[nodiscard]] bool was_bulky(Vec3d place) const {
    constexpr double kReach = 4;  // mm; more than the thickness of a couch's shell
    for (const Vec3d axis : {Vec3d{1, 0, 0}, Vec3d{0, 1, 0}, Vec3d{0, 0, 1}}) {
      const double reach = std::max(kReach, dot(axis, phantom.grid.spacing));
      for (const Vec3d near : {place - reach * axis, place + reach * axis}) {
        if (voxel_holding(phantom.grid, near) && kept(near) + cleared(near) < kSolidAbove) return false;
      }
    }
    return true;
  }
};

/// The distances between which a ray lies in a grid. It misses the grid unless the first is the lower.
std::pair<double, double> stretch_within(const Ray& ray, const Grid& grid) {
  double enter = 0;
  double leave = 1e9;
  for (int axis = 0; axis < 3; ++axis) {
    const double pace = ray.direction[axis] == 0 ? 1e-20 : ray.direction[axis];
    const double low = (grid.min_corner()[axis] - ray.start[axis]) / pace;
    const double high = (grid.max_corner()[axis] - ray.start[axis]) / pace;
    enter = std::max(enter, std::min(low, high));
    leave = std::min(leave, std::max(low, high));
  }
  return {enter, leave};
}

/// Calls visit(place, length) for the middles of equal steps: of about 1 mm, unless the way is very long.
void walk(const Ray& ray, double from, double to, auto visit) {
  const int steps = static_cast<int>(std::clamp(std::ceil(to - from), 0.0, 2000.0));
  for (int i = 0; i < steps; ++i) visit(ray.at(from + (to - from) * (i + 0.5) / steps), (to - from) / steps);
}

/// The mm of water that the crop took from a ray before it enters the phantom. The two grids are compared up
/// to a little way into the phantom, as a coarse voxel of the uncropped one may straddle its face.
double cropped_along(const Ray& ray, const PathDensities& densities) {
  constexpr double kOverlap = 10;  // mm
  const auto [enter, leave] = stretch_within(ray, densities.phantom.grid);
  const double start = std::min(enter, stretch_within(ray, densities.findings.uncropped_grid).first);
  if (enter - start < 1) return 0;
  double thickness = 0;
  walk(ray, start, std::min(enter + kOverlap, leave), [&](Vec3d place, double length) {
    thickness += length * (densities.uncropped(place) - densities.kept(place));
  });
  return std::max(thickness, 0.0);
}

/// The mm of water of bulky matter that clearing took from a ray. It counts only if it shaded something: the
/// first matter that the ray meets, or any before the plane of the isocentre.
double cleared_along(const Ray& ray, Vec3d isocentre, const PathDensities& densities) {
  const auto [enter, leave] = stretch_within(ray, densities.phantom.grid);
  double passed = 0;
  std::optional<double> shading;
  walk(ray, enter, leave, [&](Vec3d place, double length) {
    if (shading && dot(place - isocentre, ray.direction) > 0) return;
    const double cleared = densities.cleared(place);
    if (cleared > kSolidAbove && densities.was_bulky(place)) passed += length * cleared;
    if (densities.kept(place) > kAirBelow) shading = passed;
  });
  return shading.value_or(0);
}

/// Weighted by the energy that each ray brings.
double mean_over(const std::vector<Ray>& rays, auto value_of) {
  double sum = 0;
  double energy = 0;
  for (const Ray& ray : rays) {
    sum += ray.energy * value_of(ray);
    energy += ray.energy;
  }
  return energy > 0 ? sum / energy : 0;
}

/// Whether a ball holds a place of which `holds` is true, to within a millimetre or two.
bool any_within(Vec3d centre, double radius, auto holds) {
  constexpr int kSteps = 8;
  if (holds(centre)) return true;
  for (int z = -kSteps; z <= kSteps; ++z) {
    for (int y = -kSteps; y <= kSteps; ++y) {
      for (int x = -kSteps; x <= kSteps; ++x) {
        const Vec3d offset = radius / kSteps * vector_cast<double>(Index3{x, y, z});
        if (x * x + y * y + z * z <= kSteps * kSteps && holds(centre + offset)) return true;
      }
    }
  }
  return false;
}

}  // namespace

std::vector<Ray> sample_rays(const Source& source, const Grid& grid) {
  constexpr std::size_t kEnough = 600;
  constexpr std::uint64_t kMostTrials = 200'000;
  std::vector<Ray> rays;
  try_particles(source, grid, kMostTrials, [&](const Particle& particle) {
    const Ray ray{grid.min_corner() + vector_cast<double>(particle.position) * grid.spacing,
                  vector_cast<double>(particle.direction), double{particle.weight} * double{particle.energy}};
    if (const auto [enter, leave] = stretch_within(ray, grid); enter < leave) rays.push_back(ray);
    return rays.size() < kEnough;
  });
  return rays;
}

bool needs_crop_check(const SourceContext& context) {
  return !context.of_first_release && !context.patient.findings.uncropped.empty();
}

void check_crop(const std::vector<Ray>& rays, std::string_view whose, const SourceContext& context,
                Warnings& warnings) {
  if (!needs_crop_check(context)) return;
  const PathDensities densities(context.patient);
  // The root mean square, so that a thick loss in a small part of the field counts too.
  const double lost =
      std::sqrt(mean_over(rays, [&](const Ray& ray) { return square(cropped_along(ray, densities)); }));
  if (lost <= kMostCropped) return;
  warnings.doubt("beam_path",
                 fmt::format("{}: phantom.crop takes matter worth {:.0f} mm of water out of the way of {}, "
                             "which changes its dose; widen the crop, and remove a scanner's couch with "
                             "structures.clear_outside",
                             context.case_name, lost, whose));
}

void check_clearing(const std::vector<Ray>& rays, Vec3d isocentre, std::string_view whose,
                    const SourceContext& context, Warnings& warnings) {
  if (context.patient.findings.cleared.empty()) return;
  const PathDensities densities(context.patient);
  const double lost =
      mean_over(rays, [&](const Ray& ray) { return cleared_along(ray, isocentre, densities); });
  if (lost <= kMostCleared) return;
  warnings.doubt("beam_path",
                 fmt::format("{}: structures.clear_outside takes solid matter worth over {:.0f} mm of water "
                             "out of the way of {}, which changes its dose; name the whole body, and keep "
                             "what the beam passes through",
                             context.case_name, lost, whose));
}

void check_way_of_x_rays(const Source& source, std::string_view whose, const SourceContext& context,
                         Warnings& warnings) {
  constexpr double kMostLost = 1;  // mm of water, which take about 2 % of a tube's X-rays
  if (!needs_crop_check(context) && context.patient.findings.cleared.empty()) return;
  const PathDensities densities(context.patient);
  double lost = 0, rays = 0;
  for (const Ray& ray : sample_rays(source, context.grid())) {
    const auto [enter, leave] = stretch_within(ray, densities.phantom.grid);
    double cleared = 0;
    bool has_arrived = false;  // at matter that was kept
    walk(ray, enter, leave, [&](Vec3d place, double length) {
      has_arrived |= densities.kept(place) > kAirBelow;
      if (!has_arrived && densities.cleared(place) > kAirBelow) cleared += length * densities.cleared(place);
    });
    if (!has_arrived) continue;
    lost += cleared + (needs_crop_check(context) ? cropped_along(ray, densities) : 0);
    ++rays;
  }
  if (lost <= kMostLost * rays) return;
  warnings.doubt(
      "beam_path",
      fmt::format(
          "{}: phantom.crop or structures.clear_outside takes matter worth {:.1f} mm of water out of the way "
          "of {}, which raises its dose; keep all that the X-rays pass through, the couch too",
          context.case_name, lost / rays, whose));
}

SurfaceMatch match_surface(Vec3d skin, Vec3d towards_source, const Patient& patient) {
  // In mm. A body may be drawn around a mask or with a margin, so the tolerance is loose. But if clearing
  // took solid matter just under the point, that was the skin, and the tolerance is tight.
  constexpr double kLooseTolerance = 15, kTightTolerance = 5;
  const PathDensities densities(patient);
  const bool skin_cleared = densities.cleared(skin - kTightTolerance / 2 * towards_source) > kSolidAbove;
  const auto is_matter = [&](Vec3d place) { return densities.uncropped(place) > kAirBelow; };
  const auto is_light = [&](Vec3d place) { return densities.uncropped(place) < kSolidAbove; };
  if (!any_within(skin, skin_cleared ? kTightTolerance : kLooseTolerance, is_matter))
    return SurfaceMatch::kInAir;
  const Vec3d spacing = patient.phantom->grid.spacing;
  const double voxel = std::max({spacing.x, spacing.y, spacing.z});
  return any_within(skin, std::max(kLooseTolerance, voxel), is_light) ? SurfaceMatch::kFound
                                                                      : SurfaceMatch::kBuried;
}

}  // namespace voxgray
