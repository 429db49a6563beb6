#pragma once

#include <cmath>
#include <cstdint>

#include "engine/sources/head_view.hpp"

/// Draws a plan's particles from a virtual-source model of the treatment head. Nothing is transported in the
/// head. Three kinds of Gaussian source on the beam's axis stand for it: the focal spot, a few sources of
/// scattered photons, and one of electrons. Their parameters are fitted to a machine's scans
/// (commissioning/). What the focal spot sends through the jaws, through the shielding, or into a wedge's
/// scatter counts as further sources (HeadSource::Way).
///
/// A history picks a source s and an interval between two control points, in proportion to
///
///   MU of the interval × photons per mm² and MU × strength of s × area that its rays cover,
///
/// and then a moment in that interval, a point of the source and a point in that area, which fix its ray. The
/// ray's weight is
///
///   w = exp(−Σ μ(E) t) × Φ(r) / k(r),    k(r) = max(1 − softening × r / 100 mm, ½),
///
/// where t is the thickness that it crosses of a jaw, the leaves (LeafView) and a wedge, Φ the off-axis
/// energy fluence behind the primary collimator, and r the distance from the axis at the isocentre. The
/// energy is multiplied by k, so that the energy fluence is Φ. Only primary photons have Φ and k, and any
/// leaf stops an electron.
///
/// It is meant for megavoltage photon fields of up to 40 cm. Jaws, leaves and wedges are thin planes. Jaws
/// and leaves do not scatter, and there is no air. docs/methods/linac.md has more.
namespace voxgray {

/// One source, from one control point to the next.
struct PlanDraw {
  AliasColumn column;
  std::uint32_t point, source;
};

/// A ray through the head, before it gets an energy.
struct HeadRay {
  const HeadSource* source;
  BeamFrame<float> frame;
  RayLine x, y;
  float weight;           // zero if it is stopped; without the attenuation that depends on its energy
  float energy_factor;    // on its source's spectrum
  float tungsten, wedge;  // the thicknesses that it crosses

  [[nodiscard]] HOST_DEVICE bool crosses_metal() const { return tungsten > 0 || wedge > 0; }
  /// Where it is at a distance from the target, along the collimator's X and Y.
  [[nodiscard]] HOST_DEVICE Vec3 at(float distance) const {
    return {x.after(distance - source->distance), y.after(distance - source->distance), 0};
  }
};

/// A moment between two control points.
struct Moment {
  const PointView &before, &after;
  float share;  // of the way between them

  [[nodiscard]] HOST_DEVICE float of(float PointView::* value) const {
    return mix(before.*value, after.*value, share);
  }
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

  HOST_DEVICE HeadRay trace(HistoryStream& stream, const RandomKey& key) const {
    const RandomBlock words = stream.next(key);
    const AliasDraw chosen(draw_count, words.a, words.b);
    const PlanDraw* draw = draws + chosen.column;
    if (chosen.rest > draw->column.keep) draw = draws + draw->column.alias;
    const HeadSource& source = sources[draw->source];
    const HeadView& head = heads[source.head];
    const Moment moment{points[draw->point], points[draw->point + 1], uniform(words.c)};

    HeadRay ray = aim(source, moment, stream.next(key));
    if (source.way == HeadSource::Way::kShielding) return ray;
    cross_leaves(head.layer, 0, moment, ray);
    cross_leaves(head.second_layer, 2 * head.layer.leaves.pairs, moment, ray);
    if (moment.before.wedge_in && emits_photons(source)) ray.wedge = path_through_wedge(ray);
    const float way = head.axis_distance - source.distance;
    if (source.primary) {
      const float radius = std::sqrt(square(ray.x.after(way)) + square(ray.y.after(way)));
      ray.energy_factor = softened(head.softening, radius);
      ray.weight *= off_axis_fluence(head, radius) / ray.energy_factor;
      if (head.cone_radius > 0) ray.weight *= 0.5f * std::erfc((radius - head.cone_radius) / head.cone_width);
    } else if (source.thinning > 0) {
      ray.weight *= passing(source.thinning * square(way) * (square(ray.x.slope) + square(ray.y.slope)));
    }
    return ray;
  }

  [[nodiscard]] HOST_DEVICE bool emits_photons(const HeadSource& source) const {
    return bins[source.bins.first].particle == ParticleKind::kPhoton;
  }

  /// The share of a ray's photons of this energy that cross its metal unscattered.
  [[nodiscard]] HOST_DEVICE float passing_metal(const HeadRay& ray, float energy) const {
    const HeadView& head = heads[ray.source->head];
    float optical_depth = 0;
    if (ray.tungsten > 0) optical_depth += ray.tungsten * head.tungsten.attenuation(numbers, energy);
    if (ray.wedge > 0 && ray.source->way != HeadSource::Way::kWedgeScatter)
      optical_depth += ray.wedge * head.wedge.metal.attenuation(numbers, energy);
    return passing(optical_depth);
  }

  /// A history's particle as it leaves the head; it has no energy if it was stopped.
  [[nodiscard]] HOST_DEVICE Particle sample(std::uint64_t history, const RandomKey& key) const {
    // A lighter ray survives with the chance w / kLeastWeight, and then has this weight (Russian roulette),
    // so that little time goes into photons that leaked through the leaves. The value is a judgement.
    constexpr float kLeastWeight = 0.5f;
    HistoryStream stream = feeder_stream(history);
    HeadRay ray = trace(stream, key);
    const RandomBlock words = stream.next(key);
    const float surviving_weight = kLeastWeight * uniform(words.c);
    if (ray.weight < surviving_weight) return {};  // metal can only lower it

    const HeadView& head = heads[ray.source->head];
    const SourceBin* bin = draw_bin(bins, ray.source->bins, words.a);
    float energy = ray.energy_factor * bin->energy(words.b);
    if (ray.crosses_metal()) ray.weight *= passing_metal(ray, energy);
    Vec3 direction{ray.x.slope, ray.y.slope, -1};
    float start = head.exit_distance;
    if (ray.source->way == HeadSource::Way::kWedgeScatter) {
      const RandomBlock more = stream.next(key);
      const WedgeScatter scatter =
          head.wedge.scatter(numbers, energy, ray.wedge, uniform(more.a), uniform(more.b));
      energy = scatter.energy;
      ray.weight *= scatter.weight;
      direction = deflected(normalized(direction), scatter.one_minus_cos, uniform(more.c));
      start = head.wedge.distance;
    }
    if (ray.weight < surviving_weight) return {};

    const Vec3 place = ray.frame.to_patient(ray.at(start) + Vec3{0, 0, head.axis_distance - start});
    return {(head.isocentre + place) * inverse_spacing,
            normalized(ray.frame.to_patient(direction)),
            larger(energy, static_cast<float>(kMinEnergy)),
            larger(ray.weight, kLeastWeight),
            bin->particle,
            true};
  }

 private:
  /// Draws a ray that takes its source's way past the jaws. Moving jaws are sampled over all that they open,
  /// and then tested.
  [[nodiscard]] HOST_DEVICE HeadRay aim(const HeadSource& source, const Moment& moment,
                                        RandomBlock words) const {
    const HeadView& head = heads[source.head];
    const PointView &a = moment.before, &b = moment.after;
    const float x = source.is_bounded_along_x()
                        ? mix(smaller(a.x1, b.x1), larger(a.x2, b.x2), uniform(words.a))
                        : mix(-source.reach, source.reach, uniform(words.a));
    const float y = source.is_bounded_along_y()
                        ? mix(smaller(a.y1, b.y1), larger(a.y2, b.y2), uniform(words.b))
                        : mix(-source.reach, source.reach, uniform(words.b));
    const bool between_x = x >= moment.of(&PointView::x1) && x <= moment.of(&PointView::x2);
    const bool between_y = y >= moment.of(&PointView::y1) && y <= moment.of(&PointView::y2);
    const bool on_its_way =
        source.way == HeadSource::Way::kShielding ||
        (between_x == source.is_bounded_along_x() && between_y == source.is_bounded_along_y());
    // Two standard normal numbers, by the Box-Muller method.
    const Vec3 normal =
        turned_about_z(Vec3{std::sqrt(2 * exponential(words.c)), 0, 0}, 6.2831853f * uniform(words.d));
    return {&source,
            {moment.of(&PointView::gantry), moment.of(&PointView::collimator), moment.of(&PointView::couch),
             head.position},
            RayLine::through(source.sigma_x * normal.x, source.distance, x, head.jaw_distance_x,
                             head.axis_distance),
            RayLine::through(source.sigma_y * normal.y, source.distance, y, head.jaw_distance_y,
                             head.axis_distance),
            on_its_way ? 1 / source.most_passing : 0.0f,
            source.energy_factor,
            source.jaw_thickness,
            0};
  }

  /// `skipped` counts the leaves of the layer before it.
  HOST_DEVICE void cross_leaves(const LeafLayer& layer, int skipped, const Moment& moment,
                                HeadRay& ray) const {
    if (layer.leaves.pairs == 0) return;
    const HeadView& head = heads[ray.source->head];
    LeafView leaves = layer.leaves;
    leaves.boundaries = numbers + layer.first_boundary;
    leaves.from = numbers + moment.before.first_leaf + skipped;
    leaves.to = numbers + moment.after.first_leaf + skipped;
    leaves.moment = moment.share;
    const Vec3 place = (head.axis_distance / layer.distance) * ray.at(layer.distance);
    const float share = head.leaves_along_y ? leaves.share(place.y, place.x) : leaves.share(place.x, place.y);
    if (share == 0) return;
    ray.weight *= emits_photons(*ray.source) ? natural_exp(share * layer.log_transmission) : 0.0f;
    ray.tungsten += share * layer.thickness;
  }

  /// The wedge's table holds the rays' tilt along its slope, but not that across it. A wedge's own source
  /// lies in its plane, and is not attenuated again.
  [[nodiscard]] HOST_DEVICE float path_through_wedge(const HeadRay& ray) const {
    const HeadView& head = heads[ray.source->head];
    const WedgeView& wedge = head.wedge;
    if (ray.source->distance >= wedge.distance) return 0;
    const Vec3 place = (head.axis_distance / wedge.distance) * ray.at(wedge.distance);
    const float tilt_across = ray.x.slope * wedge.thin_y - ray.y.slope * wedge.thin_x;
    return wedge.thickness(numbers, place.x * wedge.thin_x + place.y * wedge.thin_y) *
           std::sqrt(1 + square(wedge.tilt_factor * tilt_across));
  }

  [[nodiscard]] HOST_DEVICE float off_axis_fluence(const HeadView& head, float radius) const {
    const float* radii = numbers + head.first_radius;
    const float* fluences = radii + head.radii;
    for (std::uint32_t i = 1; i < head.radii; ++i) {
      if (radius < radii[i])
        return mix(fluences[i - 1], fluences[i], (radius - radii[i - 1]) / (radii[i] - radii[i - 1]));
    }
    return 0;
  }
};

}  // namespace voxgray
