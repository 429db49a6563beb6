#pragma once

#include <cstdint>

#include "engine/transport/photon_flight.hpp"
#include "physics/kerma_collision.hpp"

/// The histories of sealed sources, whose photons go through capsules and applicators as well as voxels.
///
/// Only photons are followed, and the dose is their kerma, as is usual in brachytherapy (TG-186). That holds
/// where electrons are in equilibrium, and neglects their bremsstrahlung, and the electrons and
/// bremsstrahlung of the decay itself. Kerma is scored by the track-length estimator, at points a distance Δ
/// apart from a random offset. Each point in tissue scores
///
///   w Δ ρ E μ_tr/ρ / f,
///
/// where f is the share of its voxel that capsules and applicators leave to tissue, so that the voxel's dose
/// is that of its tissue. For dose to water, μ_tr/ρ is water's. Nothing is scored in a solid: what that
/// absorbs counts as escaped.
///
/// In a solid, a photon flies from face to face. In tissue it flies by Woodcock tracking, up to the next
/// solid. The GPU runs this in a kernel of its own, so other sources pay nothing for it.
namespace voxgray {

/// A History has no field to spare, so a sealed source's borrows two that only charged particles use.
HOST_DEVICE std::uint32_t& visitor_of(History& history) {
  return history.voxel;
}
/// The weighted kerma in tissue so far, for the energy balance.
HOST_DEVICE float& absorbed_of(History& history) {
  return history.deposit;
}

/// A history's first event. The first word picks the source, as it does in every other pass.
template <class Sink>
HOST_DEVICE void sealed_emission(const TransportView& view, History& history, RandomBlock words, Sink& sink) {
  const SealedView& sealed = view.sealed;
  const SourceBin* picked = draw_bin(view.sources.bins, view.sources.first_draw, words.a);
  const auto [dwells, capsule, visits] = sealed.sources[picked->emitter];
  absorbed_of(history) = 0;
  if (dwells.count == 0) {
    follow(view, history, {.position = {}, .direction = {0, 0, 1}});
    history.next = Event::kParticleEnd;
    return;
  }
  const AliasDraw draw(dwells.count, words.b);
  const AliasColumn column = sealed.dwells[dwells.first + draw.column].column;
  const std::uint32_t body =
      sealed.dwells[dwells.first + (draw.rest > column.keep ? column.alias : draw.column)].body;
  visitor_of(history) = visits ? body : SceneView::kNoBody;

  const Vec3 own =
      point_in_rings(sealed.rings + capsule.rings.first, capsule.rings.count, history.stream.next(view.key));
  const RandomBlock more = history.stream.next(view.key);
  const float energy =
      draw_bin(sealed.lines + capsule.lines.first, {0, capsule.lines.count}, more.a)->energy(more.b);
  follow(view, history,
         {sealed.scene.bodies[body].to_grid(own) * view.grid.inverse_spacing,
          isotropic_direction(uniform(words.c), uniform(words.d)), energy, capsule.yield,
          ParticleKind::kPhoton, true});
  sink.emit(capsule.yield * energy);
}

/// The matter at the end of a flight.
struct SealedSite {
  bool collides = false;
  PhotonProcess process{};
  int material = 0;
  bool in_phantom_tables = false;  // else the material is among those of the solids
  bool is_scored = false;          // the estimator has scored what its electrons get
};

/// One event of a photon: it flies through one solid, or through tissue, and may collide.
///
/// Its ray starts at `position`, and it is `flown` mm along that. The ray stays while the photon goes from
/// face to face; see geometry/solid_walk.hpp. The words: a gives the distance, b the process, and c and d go
/// to the collision.
template <class Sink>
class SealedFlight {
 public:
  HOST_DEVICE SealedFlight(const TransportView& view, History& photon, RandomBlock words, Sink& sink)
      : view_(view),
        sealed_(view.sealed),
        photon_(photon),
        words_(words),
        sink_(sink),
        point_(PhotonGrid::locate(photon.energy)),
        velocity_(view.grid.velocity(photon.direction)),
        here_(photon.position + photon.flown * velocity_) {}

  HOST_DEVICE void run() {
    const Vec3 place = here_ * view_.grid.spacing;
    const float beyond_sources = distance_to_box(place, sealed_.low, sealed_.high);
    if (has_left(place, beyond_sources)) return escape(photon_);

    const RegionOf<float> region = region_here();
    const float majorant =
        sealed_.in_water ? water_attenuation() : view_.majorants.at(region.low.first_node, point_);
    const float spacing = point_spacing(beyond_sources, majorant);
    const SolidRay ray{photon_.position * view_.grid.spacing, photon_.direction};
    const Passage passage =
        sealed_.scene.passage(ray, photon_.flown, photon_.flown + kPoints * spacing, visitor_of(photon_));
    const SealedSite site =
        passage.solid != nullptr ? cross_solid(passage) : cross_tissue(passage, region, majorant, spacing);
    if (site.collides) collide(site);
  }

 private:
  // These are judgements. They set the noise and the cost, and not the mean.

  /// The most points in one flight.
  static constexpr int kPoints = 8;
  /// The dose that matters lies near the sources. Beyond them, points are this part of their distance apart.
  static constexpr float kSpacingPerDistance = 1.0f / 16;
  /// Photons that have scattered make a smooth, low dose. Each scattering widens their spacing by this.
  static constexpr float kSparsenessPerScattering = 0.5f;

  [[nodiscard]] HOST_DEVICE bool has_left(Vec3 place, float beyond_sources) const {
    if (!sealed_.in_water) return !view_.grid.contains(here_);
    constexpr float kBackscatterDepth = 200;  // mm of water behind the grid's far parts
    return !(beyond_sources < SealedView::kWaterMargin ||
             distance_to_box(place, {}, view_.grid.extent * view_.grid.spacing) < kBackscatterDepth);
  }

  [[nodiscard]] HOST_DEVICE bool has_regions() const {
    return view_.majorants.has_regions && !sealed_.in_water;
  }
  [[nodiscard]] HOST_DEVICE RegionOf<float> region_here() const {
    return has_regions() ? view_.majorants.region_at(view_.blocks, here_) : RegionOf<float>{};
  }

  [[nodiscard]] HOST_DEVICE float water_attenuation() const {
    return SealedView::kWaterMassPerMm * sealed_.photons.cross_sections_at(SealedView::kWater, point_).total;
  }

  /// At most a mean free path, so that no point scores more than the photon has.
  [[nodiscard]] HOST_DEVICE float point_spacing(float beyond_sources, float majorant) const {
    const Vec3 side = view_.grid.spacing;
    const float least =
        larger(smaller(smaller(side.x, side.y), side.z), kSpacingPerDistance * beyond_sources);
    const float sparseness = 1 + kSparsenessPerScattering * static_cast<float>(photon_.scatterings);
    return smaller(least * sparseness, 1 / (sealed_.in_water ? sealed_.densest * majorant : majorant));
  }

  /// Begins a new ray, which is safe anywhere but on a solid's face.
  HOST_DEVICE void move_to(Vec3 position) {
    photon_.position = position;
    photon_.flown = 0;
  }

  HOST_DEVICE SealedSite cross_solid(Passage passage) {
    const PhotonCrossSections sums = sealed_.photons.cross_sections_at(passage.solid->material, point_);
    const float distance = exponential(words_.a) / (passage.solid->mass_per_mm * sums.total);
    if (!(distance < passage.end - photon_.flown)) {
      go_to(passage.end);
      return {};
    }
    move_to(here_ + distance * velocity_);
    return {.collides = true, .process = process_among(sums), .material = passage.solid->material};
  }

  /// The flight of a soft photon near metal may be shorter than a float resolves so far along the ray.
  HOST_DEVICE void go_to(float end) {
    if (end > photon_.flown) {
      photon_.flown = end;
    } else {
      move_to(here_);
    }
  }

  [[nodiscard]] HOST_DEVICE PhotonProcess process_among(const PhotonCrossSections& sums) const {
    return sums.process_at(smaller(uniform(words_.b) * sums.total, just_below(sums.total)));
  }

  HOST_DEVICE SealedSite cross_tissue(Passage passage, const RegionOf<float>& region, float majorant,
                                      float spacing) {
    const WayOut way_out(region, here_, velocity_);
    const float to_site = exponential(words_.a) / majorant;
    const bool leaves_region = has_regions() && way_out.distance() <= to_site;
    const float free_flight = leaves_region ? way_out.distance() : to_site;
    const float distance = smaller(free_flight, passage.end - photon_.flown);
    score_points(distance, spacing);
    if (distance < free_flight) {
      go_to(passage.end);
      return {};
    }
    move_to(here_ + distance * velocity_);
    if (has_regions()) photon_.position = way_out.settled(photon_.position, velocity_, leaves_region);
    return leaves_region ? SealedSite{} : site_in_tissue(majorant);
  }

  [[nodiscard]] HOST_DEVICE SealedSite site_in_tissue(float majorant) const {
    const bool inside = view_.grid.contains(photon_.position);
    if (sealed_.in_water) {
      return {.collides = true,
              .process = process_among(sealed_.photons.cross_sections_at(SealedView::kWater, point_)),
              .material = SealedView::kWater,
              .is_scored = inside};
    }
    if (!inside) return {};
    const VoxelType type =
        view_.type(view_.type_number(photon_.position, view_.grid.voxel_at(photon_.position)));
    const PhotonCrossSections sums = view_.photons.cross_sections_at(type.material, point_);
    const float cross_section = uniform(words_.b) * majorant / type.mass_per_mm;
    return {cross_section < sums.total, sums.process_at(cross_section), type.material, true, true};
  }

  HOST_DEVICE void score_points(float distance, float spacing) {
    const float water_kerma = sealed_.photons.kerma(SealedView::kWater, photon_.energy, point_);
    int known_material = -1;  // that `kerma` belongs to
    float kerma = water_kerma;
    // No early exit, which would split the warp for the rest of the event.
    VOXGRAY_KEEP_LOOP
    for (int i = 0; i < kPoints; ++i) {
      const float along = (first_offset(words_.a) + static_cast<float>(i)) * spacing;
      const Vec3 position = here_ + along * velocity_;
      if (!((along < distance) & view_.grid.contains(position))) continue;
      const std::uint32_t voxel = view_.grid.voxel_at(position);
      const VoxelType type = view_.type(view_.type_number(position, voxel));
      if (!sealed_.in_water && type.material != known_material) {
        known_material = type.material;
        kerma = view_.photons.kerma(type.material, photon_.energy, point_);
      }
      score(voxel, type, photon_.weight * spacing, kerma, water_kerma);
    }
  }

  /// For a weighted length of track in a voxel. The tally is divided by the voxel's own mass, so that stands
  /// in the score also where the photon is in water.
  HOST_DEVICE void score(std::uint32_t voxel, const VoxelType& type, float length, float kerma,
                         float water_kerma) {
    absorbed_of(photon_) +=
        length * (sealed_.in_water ? SealedView::kWaterMassPerMm : type.mass_per_mm) * kerma;
    const float scored = length * type.mass_per_mm * (view_.channels.to_water ? water_kerma : kerma);
    const float of_tissue = scored * sealed_.tissue.at(voxel, visitor_of(photon_));
    score_in_structures(view_, photon_, voxel, of_tissue, uniform_spare(words_.c), sink_);
    sink_.deposit(voxel, of_tissue, uniform_spare(words_.c));
  }

  HOST_DEVICE void collide(SealedSite site) {
    const PhotonView& tables = site.in_phantom_tables ? view_.photons : sealed_.photons;
    RandomWords rng(photon_.stream, view_.key.seed());
    float unscored = site.is_scored ? 0 : photon_.energy;  // which no voxel gets, and no photon carries on
    const auto emit = [&](LonePhoton secondary) {
      if (!site.is_scored && !view_.grid.contains(photon_.position)) return;  // the stack holds no such place
      sink_.push({photon_.position, secondary.direction, secondary.energy, photon_.weight});
      if (!site.is_scored) unscored -= secondary.energy;
    };
    const LonePhoton after =
        kerma_collision(tables, site.material, site.process, {photon_.direction, photon_.energy}, words_.c,
                        words_.d, rng, emit);
    if (after.energy >= tables.cutoff) {
      photon_.direction = after.direction;
      photon_.energy = after.energy;
      photon_.scatterings += site.process == PhotonProcess::kRayleigh ? 0 : 1;
      if (!site.is_scored) unscored -= after.energy;
    } else {
      if (site.is_scored && after.energy > 0) [[unlikely]]
        score_below_cutoff(tables, site.material, after.energy);
      photon_.next = Event::kParticleEnd;
    }
    photon_.escaped += photon_.weight * larger(unscored, 0.0f);
  }

  /// A photon that falls below the cutoff is absorbed on the spot, as by the track that gives so much kerma.
  HOST_DEVICE void score_below_cutoff(const PhotonView& tables, int material, float energy) {
    const std::uint32_t voxel = view_.grid.voxel_at(photon_.position);
    const VoxelType type = view_.type(view_.type_number(voxel));
    const float kerma = tables.kerma(material, photon_.energy, point_);
    const float mass_per_mm = sealed_.in_water ? SealedView::kWaterMassPerMm : type.mass_per_mm;
    score(voxel, type, photon_.weight * energy / (mass_per_mm * kerma), kerma,
          sealed_.photons.kerma(SealedView::kWater, photon_.energy, point_));
  }

  const TransportView& view_;
  const SealedView& sealed_;
  History& photon_;
  RandomBlock words_;
  Sink& sink_;
  GridPoint point_;  // the photon's energy in the tables
  Vec3 velocity_;
  Vec3 here_;  // in voxels
};

/// As run_event, for the histories of sealed sources.
template <class Sink>
HOST_DEVICE void run_sealed_event(const TransportView& view, History& history, Sink& sink) {
  const RandomBlock words = history.stream.next(view.key);
  if (history.next != Event::kPhotonFlight) return sealed_emission(view, history, words, sink);
  SealedFlight(view, history, words, sink).run();
  if (history.next == Event::kParticleEnd) {
    sink.deposit(stripe_of(view, history), absorbed_of(history), uniform_spare(words.c));
    absorbed_of(history) = 0;
  }
}

}  // namespace voxgray
