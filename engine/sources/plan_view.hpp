#pragma once

#include <cmath>
#include <cstdint>

#include "engine/sources/leaves.hpp"
#include "engine/sources/source_view.hpp"
#include "geometry/beam_frame.hpp"

/// Draws a plan's particles from a virtual-source model of the treatment head. Nothing is transported in the
/// head. Three kinds of Gaussian source on the beam's axis stand for it: the focal spot, up to four sources
/// of scattered photons, and one of electrons. Their parameters are fitted to a machine's scans
/// (commissioning/).
///
/// A history picks a source s and an interval between two control points, in proportion to
///
///   MU of the interval × photons per mm² and MU × strength of s × area that the jaws open, as seen from s,
///
/// and then a moment in that interval, a point of the source and a point in the opening of the jaws, which
/// fix its ray. The ray's weight is
///
///   w = T^f × Φ(r) / k(r),    k(r) = max(1 − softening × r / 100 mm, ½),
///
/// where T is the leaves' transmission, f the share of their height that the ray crosses (LeafView), Φ the
/// off-axis energy fluence, and r the distance from the axis at the isocentre. The energy is multiplied by k,
/// so that the energy fluence is Φ. Only primary photons have Φ and k, and any leaf stops an electron.
///
/// It is meant for megavoltage photon fields of up to 40 cm, shaped by jaws and one MLC. Jaws and leaves are
/// thin planes, and jaws are opaque. Leaves neither scatter nor harden the beam. There is no leakage from the
/// head, no backscatter into the monitor chamber, and no air, so doses far outside a field are too low.
namespace voxgray {

/// A Gaussian source.
struct HeadSource {
  float distance, sigma_x, sigma_y;
  float energy_factor;  // on the energies of its bins
  TableRange bins;
  std::uint32_t head;  // its index in PlanView::heads
  bool primary;        // whether it is the focal spot
};

/// A linac's head at one isocentre. Indices named `first_*` are into PlanView::numbers.
struct HeadView {
  Vec3 isocentre;  // mm from the grid's corner
  PatientPosition position;
  float axis_distance, jaw_distance_x, jaw_distance_y, leaf_distance;
  float softening;
  std::uint32_t first_radius, radii;  // the fluences follow them
  std::uint32_t first_boundary;
  LeafView leaves;  // without its pointers
  float log_transmission;
};

/// A control point.
struct PointView {
  float gantry, collimator, couch;  // radians
  float x1, x2, y1, y2;             // the jaws
  std::uint32_t first_leaf;         // into PlanView::numbers
};

/// One source, from one control point to the next.
struct PlanDraw {
  AliasColumn column;
  std::uint32_t point, source;
};

/// The share of their energy that primary photons keep at a distance from the axis.
template <class T>
HOST_DEVICE T softened(T softening, T radius) {
  const T kept = 1 - softening * radius / 100;
  return kept > T{0.5} ? kept : T{0.5};
}

/// A ray along one of the collimator's axes.
struct RayLine {
  float source, slope;  // where it leaves the source's plane, and its drift for each mm along the beam

  /// To a place in the plane of the jaws, which is given as projected to the isocentre.
  HOST_DEVICE static RayLine through(float source, float source_distance, float place, float jaw_distance,
                                     float axis_distance) {
    return {source, (place * jaw_distance / axis_distance - source) / (jaw_distance - source_distance)};
  }
  [[nodiscard]] HOST_DEVICE float after(float distance) const { return source + slope * distance; }
};

/// A ray through the head, before it gets an energy.
struct HeadRay {
  const HeadSource* source;
  BeamFrame<float> frame;
  RayLine x, y;
  float weight;         // zero if it is stopped
  float energy_factor;  // on its source's spectrum
};

/// PlanTables owns the tables.
struct PlanView {
  const PlanDraw* draws;
  const HeadSource* sources;
  const HeadView* heads;  // one for each beam, or several if the table top travels
  const PointView* points;
  const SourceBin* bins;
  const float* numbers;
  std::uint32_t draw_count;
  Vec3 inverse_spacing;

  /// A part of the history's stream that transport never reaches.
  HOST_DEVICE static HistoryStream stream_of(std::uint64_t history) { return {history, 1U << 31}; }

  [[nodiscard]] HOST_DEVICE float off_axis_fluence(const HeadView& head, float radius) const {
    const float* radii = numbers + head.first_radius;
    const float* fluences = radii + head.radii;
    for (std::uint32_t i = 1; i < head.radii; ++i) {
      if (radius < radii[i])
        return mix(fluences[i - 1], fluences[i], (radius - radii[i - 1]) / (radii[i] - radii[i - 1]));
    }
    return 0;
  }

  HOST_DEVICE HeadRay trace(HistoryStream& stream, const RandomKey& key) const {
    const RandomBlock words = stream.next(key);
    const AliasDraw chosen(draw_count, words.a, words.b);
    const PlanDraw* draw = draws + chosen.column;
    if (chosen.rest > draw->column.keep) draw = draws + draw->column.alias;
    const HeadSource& source = sources[draw->source];
    const HeadView& head = heads[source.head];
    const PointView& a = points[draw->point];
    const PointView& b = points[draw->point + 1];
    const float moment = uniform(words.c);

    // Moving jaws are sampled over all that they open, and then tested.
    const RandomBlock more = stream.next(key);
    const float x = mix(smaller(a.x1, b.x1), larger(a.x2, b.x2), uniform(more.a));
    const float y = mix(smaller(a.y1, b.y1), larger(a.y2, b.y2), uniform(more.b));
    const bool open = x >= mix(a.x1, b.x1, moment) && x <= mix(a.x2, b.x2, moment) &&
                      y >= mix(a.y1, b.y1, moment) && y <= mix(a.y2, b.y2, moment);
    // Two standard normal numbers, by the Box-Muller method.
    const Vec3 normal =
        turned_about_z(Vec3{std::sqrt(2 * exponential(more.c)), 0, 0}, 6.2831853f * uniform(more.d));
    HeadRay ray{&source,
                {mix(a.gantry, b.gantry, moment), mix(a.collimator, b.collimator, moment),
                 mix(a.couch, b.couch, moment), head.position},
                RayLine::through(source.sigma_x * normal.x, source.distance, x, head.jaw_distance_x,
                                 head.axis_distance),
                RayLine::through(source.sigma_y * normal.y, source.distance, y, head.jaw_distance_y,
                                 head.axis_distance),
                open ? 1.0f : 0.0f,
                source.energy_factor};

    if (head.leaves.pairs > 0) {
      LeafView leaves = head.leaves;
      leaves.boundaries = numbers + head.first_boundary;
      leaves.from = numbers + a.first_leaf;
      leaves.to = numbers + b.first_leaf;
      leaves.moment = moment;
      const float way = head.leaf_distance - source.distance;
      const float scale = head.axis_distance / head.leaf_distance;
      const float share = leaves.share(scale * ray.x.after(way), scale * ray.y.after(way));
      const bool photon = bins[source.bins.first].particle == ParticleKind::kPhoton;
      if (share > 0) ray.weight *= photon ? natural_exp(share * head.log_transmission) : 0.0f;
    }
    if (source.primary) {
      const float radius =
          std::sqrt(square(ray.x.after(head.axis_distance)) + square(ray.y.after(head.axis_distance)));
      ray.energy_factor = softened(head.softening, radius);
      ray.weight *= off_axis_fluence(head, radius) / ray.energy_factor;
    }
    return ray;
  }

  /// A history's particle as it leaves the head; it has no energy if it was stopped.
  [[nodiscard]] HOST_DEVICE Particle sample(std::uint64_t history, const RandomKey& key) const {
    // A lighter ray survives with the chance w / kLeastWeight, and then has this weight (Russian roulette),
    // so that little time goes into photons that leaked through the leaves. The value is a judgement.
    constexpr float kLeastWeight = 0.5f;
    HistoryStream stream = stream_of(history);
    const HeadRay ray = trace(stream, key);
    const RandomBlock words = stream.next(key);
    if (ray.weight < kLeastWeight * uniform(words.c)) return {};

    const HeadView& head = heads[ray.source->head];
    const SourceBin* bin = draw_bin(bins, ray.source->bins, words.a);
    // The particle starts in the plane of the last collimator.
    const float exit = larger(head.leaf_distance, larger(head.jaw_distance_x, head.jaw_distance_y));
    const float way = exit - ray.source->distance;
    const Vec3 place = ray.frame.to_patient({ray.x.after(way), ray.y.after(way), head.axis_distance - exit});
    return {(head.isocentre + place) * inverse_spacing,
            normalized(ray.frame.to_patient({ray.x.slope, ray.y.slope, -1})),
            larger(ray.energy_factor * bin->energy(words.b), static_cast<float>(kMinEnergy)),
            larger(ray.weight, kLeastWeight),
            bin->particle,
            true};
  }
};

}  // namespace voxgray
