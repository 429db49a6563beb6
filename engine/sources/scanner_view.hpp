#pragma once

#include <cstdint>

#include "engine/sources/field_cone.hpp"
#include "engine/sources/source_view.hpp"
#include "physics/kerma_collision.hpp"

namespace voxgray {

struct SweepView {
  float first_turn, turns;  // of the tube, in revolutions
  float first_z, travel;    // in voxels
  AliasColumn column;
};

/// Draws the photons of a Scanner. A history is one photon that has passed the bow-tie: a photon that it
/// stops is drawn again, so all have the same weight.
struct ScannerView {
  static constexpr int kThicknessIntervals = 1024;

  /// The spectrum behind the bow-tie's thinnest part, and each bin's attenuation coefficient per mm.
  const SourceBin* bins;
  TableRange spectrum;
  const float* attenuations;
  const float* thicknesses;  // mm, at even steps of the cone's α; null without a bow-tie
  float least_thickness;
  FieldCone cone;
  const SweepView* sweeps;
  std::uint32_t sweep_count;
  float axis_x, axis_y;  // in voxels
  float source_distance;
  Vec3 inverse_spacing;

  /// In the tube's own coordinates: x across the fan, y along the scanner's axis, and z the central ray.
  HOST_DEVICE LonePhoton leaving_photon(HistoryStream& stream, const RandomKey& key) const {
    for (int draws = 0; draws < FieldCone::kMostDraws; ++draws) {
      const RandomBlock words = stream.next(key);
      const float across = uniform(words.a);
      Vec3 direction;
      if (!cone.draw(across, uniform_high(words.b), direction)) continue;
      const SourceBin* bin = draw_bin(bins, spectrum, words.c);
      if (thicknesses != nullptr) {
        const float place = across * kThicknessIntervals;
        const auto node = static_cast<int>(place);
        const float slant = 1 / std::sqrt(1 - square(direction.y));
        const float path = slant * interpolate(thicknesses, node, place - static_cast<float>(node));
        if (exponential(words.d) < attenuations[bin - bins] * (path - least_thickness)) continue;
      }
      return {direction, bin->low + bin->width * uniform_low(words.b)};
    }
    return {};
  }

  [[nodiscard]] HOST_DEVICE Particle sample(std::uint64_t history, const RandomKey& key) const {
    HistoryStream stream = feeder_stream(history);
    const RandomBlock words = stream.next(key);
    const AliasDraw draw(sweep_count, words.a, words.b);
    const AliasColumn column = sweeps[draw.column].column;
    const SweepView& sweep = sweeps[draw.rest > column.keep ? column.alias : draw.column];
    const float time = uniform(words.c);
    const float turn = 0.5f + sweep.first_turn + time * sweep.turns;  // point_on_circle begins at -180°
    const CirclePoint<float> tube = point_on_circle(turn - std::floor(turn));
    const Vec3 across{tube.cosine, tube.sine, 0};
    const Vec3 inwards{-tube.sine, tube.cosine, 0};
    const Vec3 on_axis{axis_x, axis_y, sweep.first_z + time * sweep.travel};

    const auto [own, energy] = leaving_photon(stream, key);
    return {on_axis - source_distance * inwards * inverse_spacing,
            own.x * across + Vec3{0, 0, own.y} + own.z * inwards,
            energy,
            1,
            ParticleKind::kPhoton,
            true};
  }
};

}  // namespace voxgray
