#pragma once

#include <cmath>
#include <cstdint>

#include "core/direction.hpp"
#include "core/random.hpp"
#include "engine/transport/particle.hpp"
#include "geometry/voxel_walk.hpp"

namespace voxgray {

/// Where and which way a source emits. Positions and sides are in voxels.
struct Emitter {
  enum class Shape : std::uint8_t { kParallel, kDivergent, kBox };

  Shape shape;
  ParticleKind particle;
  Vec3 position;  // a corner of the rectangle or box, or the focus
  Vec3 first;     // the rectangle's first side, the box's diagonal, or a unit vector across a divergent beam
  Vec3 second;
  Vec3 axis;
  // Of a divergent beam: a quarter of its solid angle, and the sine and cotangent of half its second angle.
  float quarter_solid_angle, sine, cotangent;
};

/// One energy bin of one source, and its column in Walker's alias table over all of them.
struct SourceBin {
  float low, width;
  int emitter;
  std::uint32_t keep;  // of 2³²
  std::uint32_t alias;
};

/// The GPU's sine has an absolute error, which would swamp a narrow beam. For angles up to π/2.
HOST_DEVICE float precise_sine(float x) {
  const float s = x * x;
  return x * (1 - s * (1 / 6.0f - s * (1 / 120.0f - s * (1 / 5040.0f - s * (1 / 362880.0f - s / 39916800)))));
}

/// Uniform in solid angle within a centred rectangle. The strip out to angle α subtends
/// 2 asin(sin α sin β), and along a strip the direction's second component is uniform.
HOST_DEVICE Vec3 divergent_direction(const Emitter& beam, float u, float v) {
  const float sin_alpha = precise_sine((2 * u - 1) * beam.quarter_solid_angle) / beam.sine;
  const float cos_alpha = std::sqrt(larger(1 - square(sin_alpha), 0.0f));
  const float y = (2 * v - 1) * cos_alpha / std::sqrt(square(cos_alpha) + square(beam.cotangent));
  const float rest = std::sqrt(larger(1 - y * y, 0.0f));
  return (sin_alpha * rest) * beam.first + y * beam.second + (cos_alpha * rest) * beam.axis;
}

/// All the sources. SourceTables owns the tables.
struct SourceView {
  const Emitter* emitters;
  const SourceBin* bins;
  std::uint32_t bin_count;

  /// Calls emit(particle) for each particle that a history begins with. They may lie outside the grid. The
  /// words are the stream's first.
  template <class Emit>
  HOST_DEVICE void sample(RandomBlock words, HistoryStream& stream, const RandomKey& key, Emit&& emit) const {
    const std::uint64_t place = std::uint64_t{words.a} * bin_count;
    const SourceBin* bin = bins + (place >> 32);
    if (static_cast<std::uint32_t>(place) > bin->keep) bin = bins + bin->alias;
    const Emitter& emitter = emitters[bin->emitter];
    Particle particle{emitter.position, emitter.axis, bin->low + bin->width * uniform(words.b), 1,
                      emitter.particle, true};
    const float u = uniform(words.c);
    const float v = uniform(words.d);
    if (emitter.shape == Emitter::Shape::kParallel) {
      particle.position = emitter.position + u * emitter.first + v * emitter.second;
    } else if (emitter.shape == Emitter::Shape::kDivergent) {
      particle.direction = divergent_direction(emitter, u, v);
    } else {
      const RandomBlock more = stream.next(key);
      const Vec3 end = emitter.position + emitter.first;
      const Vec3 inside =
          emitter.position + Vec3{uniform(more.a), uniform(more.b), uniform(more.c)} * emitter.first;
      // Rounding must not put a particle on the far face, which may belong to a much lighter voxel.
      const auto before = [](float p, float last, float first) { return p < last ? p : first; };
      particle.position = {before(inside.x, end.x, emitter.position.x),
                           before(inside.y, end.y, emitter.position.y),
                           before(inside.z, end.z, emitter.position.z)};
      particle.direction = isotropic_direction(u, v);
    }
    emit(particle);
  }
};

/// Flies a particle through the vacuum to the grid. Returns false if it misses.
HOST_DEVICE bool enter_grid(const BorderedGrid& grid, Particle& particle) {
  const Vec3 velocity = particle.direction * grid.inverse_spacing;
  const RaySpan span = clip_ray(particle.position, velocity, {}, grid.extent);
  particle.position = confined(particle.position + span.enter * velocity, {}, grid.extent);
  return span.enter < span.leave;
}

}  // namespace voxgray
