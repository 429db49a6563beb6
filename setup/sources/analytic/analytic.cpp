#include "setup/sources/analytic/analytic.hpp"

#include <fmt/format.h>

#include <utility>
#include <variant>

#include "core/errors.hpp"
#include "engine/air_kerma/air_kerma.hpp"
#include "engine/sources/emissions.hpp"
#include "engine/sources/shaped_beam.hpp"
#include "setup/sources/common/beam_path.hpp"
#include "setup/sources/common/nuclide_checks.hpp"
#include "setup/sources/common/structure_activity.hpp"
#include "setup/sources/common/time_course.hpp"

namespace voxgray {
namespace {

/// The share of a shape's decays in each structure.
std::vector<double> shares_in_structures(const BoxEmitter& box, const Patient& patient) {
  const Grid one_voxel{{1, 1, 1}, box.max - box.min, 0.5 * (box.min + box.max)};
  return amounts_in_structures(one_voxel, {1}, patient);
}

std::vector<double> shares_in_structures(const PointEmitter& point, const Patient& patient) {
  return shares_in_structures(BoxEmitter{point.position, point.position}, patient);
}

std::vector<double> shares_in_structures(const Beam& /*has no decays*/, const Patient& /*patient*/) {
  return {};
}

/// The engine starts a parallel beam just before the phantom, and so beyond what a crop took. Its rays are
/// moved back to the plane in which the user put it.
void move_back_to_source(const Beam& beam, std::vector<Ray>& rays) {
  if (beam.field_distance) return;
  for (Ray& ray : rays) ray.start = ray.at(-dot(ray.start - beam.position, ray.direction));
}

/// The photons that give the air kerma, in vacuum. A divergent beam's spread over its solid angle.
double photons_for(const AirKerma& kerma, const AnalyticSource& source) {
  const Beam& beam = std::get<Beam>(source.shape);
  const double area = kerma.distance ? cone_of(beam, source.shaping).solid_angle() * square(*kerma.distance)
                                     : field_area(beam, source.shaping);
  if (area == 0)
    throw InputError(
        fmt::format("{}: a beam without an area has no air kerma; give its particles", source.where));
  std::vector<Emission> emissions = spectrum_emissions(ParticleKind::kPhoton, source.spectrum);
  drop_empty(emissions);
  return 1e-3 * kerma.milligray / air_kerma(emissions) * area * square(kCmPerMm);
}

ShapedBeam shaped_beam_of(const AnalyticSource& source) {
  const Beam& beam = std::get<Beam>(source.shape);
  if (beam.field_distance) {
    const FieldCone cone = cone_of(beam, source.shaping);
    if (!(cone.solid_angle() > FieldCone::kLeastEfficiency * cone.drawn_solid_angle()))
      throw InputError(fmt::format(
          "{}: the field is too small for its distance from the axis; aim the beam at it", source.where));
  }
  return {beam, source.shaping, source.particle, source.spectrum};
}

}  // namespace

SourceNeeds needs_of(const AnalyticSource& /*asked*/, bool /*of_first_release*/) {
  return {.from_outside = true};
}

PreparedSource<AnalyticFindings> set_up_source(const AnalyticSource& asked, const SourceContext& context,
                                               Warnings& warnings) {
  AnalyticSource resolved = asked;
  Source source;
  source.particle = asked.particle;
  source.spectrum = asked.spectrum;
  source.weight = asked.strength.histories;
  std::visit([&](const auto& shape) { source.shape = shape; }, asked.shape);
  if (asked.shaping != BeamShaping{}) source.shape = shaped_beam_of(asked);
  if (asked.air_kerma) source.weight = photons_for(*asked.air_kerma, asked);

  std::vector<double> activities;
  if (asked.nuclide) {
    resolved.nuclide = resolve_nuclide(*asked.nuclide, context.of_first_release, warnings);
    source.nuclide = resolved.nuclide->data;
    activities = std::visit([&](const auto& shape) { return shares_in_structures(shape, context.patient); },
                            asked.shape);
    for (double& activity : activities) activity *= source.weight;
  }

  if (needs_crop_check(context)) {
    std::vector<Ray> rays = sample_rays(source, context.grid());
    if (const auto* beam = std::get_if<Beam>(&asked.shape)) move_back_to_source(*beam, rays);
    check_crop(rays, fmt::format("sources[{}]", context.index), context, warnings);
  }
  return {std::move(source), {std::move(resolved)}, std::move(activities), time_course_of(asked.strength)};
}

}  // namespace voxgray
