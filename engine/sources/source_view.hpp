#pragma once

#include <cmath>
#include <cstdint>

#include "core/direction.hpp"
#include "core/random.hpp"
#include "engine/problem/particle.hpp"
#include "engine/sources/alias_table.hpp"
#include "geometry/voxel_walk.hpp"

/// How transport draws the first particles of a history from the sampled sources. A source is an Emitter,
/// which gives place and direction, and bins of energy. The two are independent of each other.
namespace voxgray {

/// Consecutive entries of a table.
struct TableRange {
  std::uint32_t first, count;
};

/// Where and which way a source emits. Positions and sides are in voxels.
struct Emitter {
  enum class Shape : std::uint32_t { kParallel, kDivergent, kBox, kVoxels };

  Shape shape;
  Vec3 position;  // a corner of the rectangle, box or image, or the focus
  Vec3 first;     // the rectangle's first side, a box's or voxel's diagonal, or a unit vector across a beam
  Vec3 second;    // the second side or unit vector; for an image, the phantom's far corner
  Vec3 axis;      // of a beam; for the others, a unit vector towards the phantom
  // Of a divergent beam: a quarter of its solid angle, and the sine and cotangent of half its second angle.
  float quarter_solid_angle, sine, cotangent;
  // Of an image: its voxels along x and y, and those that emit.
  std::uint32_t row, rows;
  TableRange cells;
  TableRange draws;  // for a decay's particles after the first
};

/// One energy bin of one source. One with no energy stands for no particle.
struct SourceBin {
  float low, width;
  AliasColumn column;
  std::uint16_t emitter;
  ParticleKind particle;

  [[nodiscard]] HOST_DEVICE float energy(std::uint32_t word) const { return low + width * uniform(word); }
};

/// Picks one of the bins in a range, whose columns form an alias table.
HOST_DEVICE const SourceBin* draw_bin(const SourceBin* bins, TableRange range, std::uint32_t word) {
  const AliasDraw draw(range.count, word);
  const SourceBin* bin = bins + range.first + draw.column;
  return draw.rest > bin->column.keep ? bins + bin->column.alias : bin;
}

/// For a source that is fed: a part of the history's stream that transport never reaches.
HOST_DEVICE HistoryStream feeder_stream(std::uint64_t history) {
  return {history, 1U << 31};
}

/// A column of the alias table over an image's voxels.
struct SourceCell {
  std::uint32_t keep, voxel, alias_voxel;
};

/// A direction that is uniform in solid angle within a centred rectangle, from two uniform numbers.
///
/// Let β be the half angle of the second side. The strip from the axis out to the angle α along the first
/// side subtends Ω(α) = 2 asin(sin α sin β), and `u` picks α by inverting that. Along the strip's edge, equal
/// solid angles have equal steps in the direction's second component y, which ends at ± cos α / √(cos²α +
/// cot²β).
HOST_DEVICE Vec3 divergent_direction(const Emitter& beam, float u, float v) {
  const float sin_alpha = precise_sine((2 * u - 1) * beam.quarter_solid_angle) / beam.sine;
  const float cos_alpha = std::sqrt(larger(1 - square(sin_alpha), 0.0f));
  const float y = (2 * v - 1) * cos_alpha / std::sqrt(square(cos_alpha) + square(beam.cotangent));
  const float rest = std::sqrt(larger(1 - y * y, 0.0f));
  return (sin_alpha * rest) * beam.first + y * beam.second + (cos_alpha * rest) * beam.axis;
}

/// Isotropic. The polar angle is measured from the way to the phantom, and is finest there, since a small,
/// distant phantom takes less than a millionth of all directions.
HOST_DEVICE Vec3 emitted_direction(const Emitter& emitter, RandomBlock words) {
  return deflected(emitter.axis, 2 * uniform_fine(words.c, words.b), uniform(words.d));
}

/// Rounding must not put a particle on the far face, which may belong to a much lighter voxel.
HOST_DEVICE Vec3 point_in_box(Vec3 low, Vec3 high, RandomBlock words) {
  const Vec3 inside = low + Vec3{uniform(words.a), uniform(words.b), uniform(words.c)} * (high - low);
  const auto before = [](float p, float last, float first) { return p < last ? p : first; };
  return {before(inside.x, high.x, low.x), before(inside.y, high.y, low.y), before(inside.z, high.z, low.z)};
}

/// All the sources. SourceTables owns the tables.
struct SourceView {
  const Emitter* emitters;
  const SourceBin* bins;
  const TableRange* draws;  // each is a range of bins
  const SourceCell* cells;
  TableRange first_draw;  // the bins of every source's first particle, so it picks the source too

  /// Uniform in the box, or in the part of an image's voxel that is inside the phantom.
  HOST_DEVICE Vec3 draw_position(const Emitter& emitter, HistoryStream& stream, const RandomKey& key) const {
    Vec3 low = emitter.position;
    Vec3 high = low + emitter.first;
    if (emitter.shape == Emitter::Shape::kVoxels) {
      const RandomBlock words = stream.next(key);
      const AliasDraw draw(emitter.cells.count, words.a, words.b);
      const SourceCell cell = cells[emitter.cells.first + draw.column];
      const std::uint32_t voxel = draw.rest > cell.keep ? cell.alias_voxel : cell.voxel;
      const std::uint32_t row = voxel / emitter.row;
      const Vector3<std::uint32_t> place{voxel % emitter.row, row % emitter.rows, row / emitter.rows};
      low = low + vector_cast<float>(place) * emitter.first;
      high = low + emitter.first;
      low = {larger(low.x, 0.0f), larger(low.y, 0.0f), larger(low.z, 0.0f)};
      high = {smaller(high.x, emitter.second.x), smaller(high.y, emitter.second.y),
              smaller(high.z, emitter.second.z)};
    }
    return point_in_box(low, high, stream.next(key));
  }

  /// Returns a history's first particle, which has no energy if a decay has none. A decay's others go to
  /// `emit`. They may lie outside the grid. The words are the stream's first.
  template <class Emit>
  HOST_DEVICE Particle sample(RandomBlock words, HistoryStream& stream, const RandomKey& key,
                              Emit&& emit) const {
    const SourceBin* bin = draw_bin(bins, first_draw, words.a);
    const Emitter& emitter = emitters[bin->emitter];
    Particle particle{emitter.position, emitter.axis, bin->energy(words.b), 1, bin->particle, true};
    const float u = uniform(words.c);
    const float v = uniform(words.d);
    if (emitter.shape == Emitter::Shape::kParallel) {
      particle.position = emitter.position + u * emitter.first + v * emitter.second;
    } else if (emitter.shape == Emitter::Shape::kDivergent) {
      particle.direction = divergent_direction(emitter, u, v);
    } else [[unlikely]] {
      particle.position = draw_position(emitter, stream, key);
      VOXGRAY_KEEP_LOOP
      for (std::uint32_t draw = 0; draw < emitter.draws.count; ++draw) {
        const RandomBlock more = stream.next(key);
        const SourceBin* other = draw_bin(bins, draws[emitter.draws.first + draw], more.a);
        if (other->low == 0) continue;
        emit(Particle{particle.position, emitted_direction(emitter, more), other->energy(more.b), 1,
                      other->particle, true});
      }
      particle.direction = emitted_direction(emitter, words);
    }
    return particle;
  }
};

/// Particles that were made before transport, for the histories from `first` on.
struct FeedView {
  const Particle* particles;    // null if the sources are sampled instead
  const std::uint32_t* starts;  // of each history's; null if each has one
  std::uint64_t first;
  std::uint32_t uses;  // how often each particle starts
};

/// A bound on the relative rounding error of a flight to the grid: eight roundings of a float.
inline constexpr float kFlightError = 0x1p-21f;

/// Flies a particle through the vacuum to the grid. Returns false if it misses.
///
/// The rounding error of a long flight may be thicker than the first voxels, or than the grid. So the flight
/// stops short by more than that error, and `confined` then puts the particle exactly on the face.
HOST_DEVICE bool enter_grid(const BorderedGrid& grid, Particle& particle) {
  const Vec3 velocity = particle.direction * grid.inverse_spacing;
  const RaySpan span = clip_ray(particle.position, velocity, {}, grid.extent);
  const float distance = (1 - kFlightError) * span.enter;
  particle.position = confined(particle.position + distance * velocity, {}, grid.extent);
  return distance < span.leave;
}

}  // namespace voxgray
