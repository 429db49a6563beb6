#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "engine/sources/plan_view.hpp"
#include "engine/sources/source_view.hpp"

/// Draws the particles of one beamlet, which is what a source sends through a rectangular window of its
/// field. The window is a value in the view, so going on to the next beamlet changes no table.
namespace voxgray {

/// A part of a Beam.
struct BeamletOfBeam {
  Emitter beam;  // the whole one
  const SourceBin* bins;
  TableRange spectrum;
  /// For a parallel beam, in parts of the field's sides from its corner. For a divergent one, in tangents of
  /// the angles from its axis.
  float x1, x2, y1, y2;
  /// Of a divergent beam: the least 1 + x² + y² in the window.
  float nearest;

  [[nodiscard]] HOST_DEVICE Particle sample(std::uint64_t history, const RandomKey& key) const {
    HistoryStream stream = feeder_stream(history);
    const RandomBlock words = stream.next(key);
    const SourceBin* bin = draw_bin(bins, spectrum, words.a);
    Particle particle{beam.position, beam.axis, bin->energy(words.b), 1, bin->particle, true};
    const float x = mix(x1, x2, uniform(words.c));
    const float y = mix(y1, y2, uniform(words.d));
    if (beam.shape == Emitter::Shape::kParallel) {
      particle.position = beam.position + x * beam.first + y * beam.second;
      return particle;
    }
    // The beam is uniform in solid angle, and dΩ = dx dy / (1 + x² + y²)^(3/2). So a point of the window is
    // accepted in proportion to that. A history whose point is not stays empty.
    const float ratio = nearest / (1 + x * x + y * y);
    if (uniform(stream.next(key).a) > ratio * std::sqrt(ratio)) return {};
    particle.direction = normalized(beam.axis + x * beam.first + y * beam.second);
    return particle;
  }
};

/// What a linac's head sends through jaws that are set to the window. Every ray passes the planes of the jaws
/// in exactly one window, so neighbouring beamlets add up to the larger field, head scatter included.
struct BeamletOfHead {
  PlanView head;  // of one beam with two control points
  std::array<PointView, 2> points;

  [[nodiscard]] HOST_DEVICE Particle sample(std::uint64_t history, const RandomKey& key) const {
    PlanView with_window = head;
    with_window.points = points.data();
    return with_window.sample(history, key);
  }
};

}  // namespace voxgray
