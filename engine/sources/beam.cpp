#include "engine/sources/beam.hpp"

#include <algorithm>
#include <cmath>

namespace voxgray {

Vec3d start_of(const Beam& beam, const Grid& grid) {
  if (beam.field_distance) return beam.position;
  const Vec3d axis = normalized(beam.direction);
  double gap = -grid.finest_spacing();  // from the beam's plane to the nearest corner, less a margin
  for (int i = 0; i < 3; ++i)
    gap += axis[i] * ((axis[i] > 0 ? grid.min_corner() : grid.max_corner())[i] - beam.position[i]);
  return beam.position + std::max(gap, 0.0) * axis;
}

EmitterTables make_emitter(const Beam& beam, const Grid& grid) {
  const auto [axis, first, second] = axes_of(beam);
  const auto [width, height] = beam.field;
  const Vec3d position = start_of(beam, grid) - grid.min_corner();
  Emitter emitter{};
  emitter.axis = vector_cast<float>(axis);
  if (!beam.field_distance) {
    emitter.shape = Emitter::Shape::kParallel;
    emitter.position = in_voxels(position - (width / 2) * first - (height / 2) * second, grid);
    emitter.first = in_voxels(width * first, grid);
    emitter.second = in_voxels(height * second, grid);
    return {emitter};
  }
  // A side of zero is a fan or a pencil: the limit of a narrow one.
  const auto half_angle = [&](double side) {
    return std::max(std::atan(side / (2 * *beam.field_distance)), 1e-12);
  };
  emitter.shape = Emitter::Shape::kDivergent;
  emitter.position = in_voxels(position, grid);
  emitter.first = vector_cast<float>(first);
  emitter.second = vector_cast<float>(second);
  emitter.quarter_solid_angle =
      static_cast<float>(std::asin(std::sin(half_angle(width)) * std::sin(half_angle(height))));
  emitter.sine = static_cast<float>(std::sin(half_angle(height)));
  emitter.cotangent = static_cast<float>(1 / std::tan(half_angle(height)));
  return {emitter};
}

/// The share that enters is the phantom's shadow over the area of the field there.
Reach reach_of(const Beam& beam, const Grid& grid) {
  const auto [axis, first, second] = axes_of(beam);
  const Vec3d to_centre = 0.5 * (grid.min_corner() + grid.max_corner()) - beam.position;
  const double depth = dot(to_centre, axis);
  const double growth = beam.field_distance ? depth / *beam.field_distance : 1;
  const double width = growth * beam.field[0];
  const double height = growth * beam.field[1];
  const bool in_field = depth > 0 && 2 * std::abs(dot(to_centre, first)) < width &&
                        2 * std::abs(dot(to_centre, second)) < height;

  Reach reach;
  if (beam.field_distance) reach.origin = BoxEmitter{beam.position, beam.position};
  if (in_field) reach.entering_share = shadow_of(grid, axis) / (width * height);
  return reach;
}

}  // namespace voxgray
