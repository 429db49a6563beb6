#pragma once

#include <cstdint>

#include "engine/sources/field_cone.hpp"
#include "engine/sources/source_view.hpp"

namespace voxgray {

/// Draws the particles of a ShapedBeam. Lengths across the beam are in mm.
struct ShapedBeamView {
  const SourceBin* bins;
  TableRange spectrum;
  Vec3 start;  // in voxels: the focus, or the centre of a parallel beam's field
  Vec3 first, second, axis;
  Vec3 inverse_spacing;
  float distance;  // of a divergent beam's field; zero for a parallel one
  FieldCone cone;  // of a divergent beam
  float half_x, half_y;
  bool round;
  float sigma_x, sigma_y;  // of the spot

  [[nodiscard]] HOST_DEVICE Particle sample(std::uint64_t history, const RandomKey& key) const {
    HistoryStream stream = feeder_stream(history);
    const RandomBlock words = stream.next(key);
    const SourceBin* bin = draw_bin(bins, spectrum, words.a);

    // Box and Muller's pair of normal numbers.
    const float radius = std::sqrt(2 * exponential(words.c));
    const CirclePoint<float> circle = point_on_circle(uniform(words.d));
    Vec3 offset{sigma_x * radius * circle.cosine, sigma_y * radius * circle.sine, 0};
    Vec3 direction{0, 0, 1};
    if (distance > 0) {
      if (!draw_direction(stream, key, direction)) return {};
      direction = normalized((distance / direction.z) * direction - offset);
    } else {
      offset = offset + point_in_field(stream.next(key));
    }
    return {start + to_grid(offset) * inverse_spacing,
            to_grid(direction),
            bin->energy(words.b),
            1,
            bin->particle,
            true};
  }

 private:
  [[nodiscard]] HOST_DEVICE Vec3 to_grid(Vec3 own) const {
    return own.x * first + own.y * second + own.z * axis;
  }

  HOST_DEVICE bool draw_direction(HistoryStream& stream, const RandomKey& key, Vec3& direction) const {
    for (int draws = 0; draws < FieldCone::kMostDraws; ++draws) {
      const RandomBlock words = stream.next(key);
      if (cone.draw(uniform(words.a), uniform(words.b), direction)) return true;
    }
    return false;
  }

  [[nodiscard]] HOST_DEVICE Vec3 point_in_field(RandomBlock words) const {
    if (!round) return {half_x * (2 * uniform(words.a) - 1), half_y * (2 * uniform(words.b) - 1), 0};
    const float radius = std::sqrt(uniform(words.a));
    const CirclePoint<float> circle = point_on_circle(uniform(words.b));
    return {half_x * radius * circle.cosine, half_y * radius * circle.sine, 0};
  }
};

}  // namespace voxgray
