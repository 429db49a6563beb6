#pragma once

#include <cstdint>

#include "core/direction.hpp"
#include "engine/transport/history.hpp"
#include "engine/transport/scoring.hpp"
#include "engine/transport/splitting.hpp"
#include "engine/transport/track_length.hpp"

/// The flight of photons, by Woodcock tracking (Serpent wiki), which needs no voxel faces. A photon flies to
/// a site at the distance
///
///   s = -ln(u) / M(E),
///
/// where u is uniform and the majorant M is at least the attenuation coefficient μ of every voxel on the way.
/// It collides there with the probability μ/M of the voxel that it finds, and else flies on. That is exact
/// for any such M. If the phantom has regions, M is the region's, and a flight also ends at the region's
/// surface: flights have no memory, so the next is drawn anew. Polarisation and photonuclear reactions are
/// neglected.
namespace voxgray {

/// A photon's way out of its region.
template <class Real>
class WayOut {
 public:
  HOST_DEVICE WayOut(const RegionOf<Real>& region, Vector3<Real> position, Vector3<Real> velocity)
      : low_(region.low.place), high_(region.high.place) {
    const auto to_plane = [](Real p, Real v, Real low, Real high) {
      return magnitude(select(v >= 0, high, low) - p) / larger(magnitude(v), kLeastVelocity);
    };
    to_planes_ = {to_plane(position.x, velocity.x, low_.x, high_.x),
                  to_plane(position.y, velocity.y, low_.y, high_.y),
                  to_plane(position.z, velocity.z, low_.z, high_.z)};
  }

  /// In mm.
  [[nodiscard]] HOST_DEVICE Real distance() const {
    return smaller(smaller(to_planes_.x, to_planes_.y), to_planes_.z);
  }

  /// Corrects the rounding of a flight's end, which must not decide between two regions. A flight that leaves
  /// ends at the first position beyond the surface, and any other inside.
  [[nodiscard]] HOST_DEVICE Vector3<Real> settled(Vector3<Real> end, Vector3<Real> velocity,
                                                  Mask<Real> leaves) const {
    const auto settle = [&](Real p, Real v, Real to_plane, Real low, Real high) {
      const Real beyond = select(v >= 0, high, select(low > 0, just_below(low), -1.0f));
      return select(leaves & (to_plane == distance()), beyond, clamped(p, low, just_below(high)));
    };
    return {settle(end.x, velocity.x, to_planes_.x, low_.x, high_.x),
            settle(end.y, velocity.y, to_planes_.y, low_.y, high_.y),
            settle(end.z, velocity.z, to_planes_.z, low_.z, high_.z)};
  }

 private:
  Vector3<Real> low_, high_;
  Vector3<Real> to_planes_;  // the distances to the plane ahead, along each axis
};

/// A collision, and the random words that are left for it. Without variance reduction it does two things: it
/// gives energy to an electron, and it changes the photon. Variance reduction parts them.
template <class Real>
struct Collision {
  Like<Real, PhotonProcess> process{};
  Word<Real> voxel = 0;
  VoxelTypeOf<Real> type{};
  Word<Real> angle_word = 0;
  Word<Real> shared_word = 0;  // the azimuth in its upper half, and the table's node in its lowest byte
  Mask<Real> makes_electron = true;
  Mask<Real> changes_photon = true;
};

/// Compton, Rayleigh and photoelectric collisions share this code: they differ only in their table of angles,
/// and in the share of the energy that the electron gets. A Compton electron takes the momentum that the
/// photon loses. No binding energy is taken off; shells that relax have an event of their own.
template <class Real, class Sink>
HOST_DEVICE ScoreOf<Real> collide(const TransportView& view, HistoryOf<Real>& photon,
                                  const Collision<Real>& at, Real electron_weight, Sink& sink) {
  const Mask<Real> absorbed = at.process == PhotonProcess::kPhotoelectric;
  const Real one_minus_cos =
      view.photons.sample_angle(at.type.material, at.process, photon.energy, at.shared_word, at.angle_word);
  const Vector3<Real> turned = deflected(photon.direction, one_minus_cos, uniform_high(at.shared_word));
  const Real recoil =
      compton_recoil(photon.energy, select(at.process == PhotonProcess::kCompton, one_minus_cos, 0.0f));
  const Real given = select(absorbed, photon.energy, recoil);
  const Real kept = photon.energy - given;

  const Mask<Real> stays = view.stays(at.type, offset_in_voxel(photon.position), given);
  Real local = select(at.makes_electron & stays, electron_weight * given, 0.0f);
  if (const Mask<Real> moves = at.makes_electron & !stays; any(moves)) {
    const Vector3<Real> momentum = select(absorbed, turned, photon.energy * photon.direction - kept * turned);
    push_if(moves, ElectronOf<Real>{photon.position, normalized(momentum), given, electron_weight}, sink);
  }
  if (const Mask<Real> changes = at.changes_photon; any(changes)) {
    set_if(changes, photon.direction, turned);
    set_if(changes, photon.energy, kept);
    set_if(changes, photon.to_splitting_site, 0);
    set_if(changes, photon.scatterings, photon.scatterings + 1);
    const Mask<Real> ends = changes & !(kept >= view.photons.cutoff);
    if (any(ends)) {
      set_if(ends, local, local + photon.weight * kept);
      set_if(ends, photon.next, Event::kParticleEnd);
    }
  }
  const Real mean_electron_energy = 0.5f * given;  // on its way to rest
  return {at.voxel, at.type.medium, local, mean_electron_energy, uniform_spare(at.angle_word)};
}

/// Where evenly spaced sites or scoring points begin, as a share of their spacing. The word also gives the
/// flight's length, by its upper half, so here its halves are swapped. Sixteen bits would not do: a whole
/// phantom of gas may lie within a millionth of a mean free path.
template <Words Bits>
HOST_DEVICE Float<Bits> first_offset(Bits word) {
  return uniform((word << 16) | (word >> 16));
}

/// The end of a flight.
template <class Real>
struct Site {
  Real majorant;
  Mask<Real> is_real;          // false at a region's surface, or where the estimator has cut the flight short
  Mask<Real> makes_electrons;  // of a split photon: whether it is a splitting site, and not one of its own
};

/// Moves the photon to its next site. Word a gives the distance, and c the rounding of what is scored.
template <Estimator Mode, bool HasRegions, class Real, class Sink>
HOST_DEVICE Site<Real> fly_to_site(const TransportView& view, HistoryOf<Real>& photon,
                                   GridPointOf<Real> point, Real split, const RandomBlockOf<Real>& words,
                                   Sink& sink) {
  const Vector3<Real> velocity = view.grid.velocity(photon.direction);
  const RegionOf<Real> region =
      HasRegions ? view.majorants.region_at(view.blocks, photon.position) : RegionOf<Real>{};
  const WayOut way_out(region, photon.position, velocity);
  const Real majorant = view.majorants.at(region.low.first_node, point);

  Real optical_depth = exponential(words.a);
  Mask<Real> leaves = false;
  if constexpr (HasRegions) {
    leaves = way_out.distance() * majorant <= optical_depth;
    set_if(leaves, optical_depth, way_out.distance() * majorant);
  }
  Mask<Real> splits = false;
  if constexpr (Mode == Estimator::kSplitting) {
    splits = reaches_splitting_site(photon, split, first_offset(words.a), optical_depth);
  }
  Real distance = optical_depth / majorant;
  Mask<Real> whole = true;
  if constexpr (Mode == Estimator::kTrackLength) {
    whole = TrackLength(view, photon, majorant, Mode)
                .score_flight(first_offset(words.a), uniform_spare(words.c), distance, sink);
  }
  leaves &= whole & !splits;

  photon.position = photon.position + distance * velocity;
  if constexpr (HasRegions) photon.position = way_out.settled(photon.position, velocity, leaves);
  const Mask<Real> is_real = whole & !leaves;
  return {majorant, is_real, splits};
}

/// More sites save turns of the GPU's scheduler, but make a warp wait for its unluckiest lane. Three is a
/// judgement. The number changes no history, as each site has a block of random words to itself.
inline constexpr int kSitesPerEvent = 3;

/// One event of a photon: it flies to its next collision, or past a few sites without one.
///
/// The words: a gives the distance, b the process, and c and d go to the collision.
template <Estimator Mode, class Real, class Sink>
HOST_DEVICE ScoreOf<Real> photon_flight(const TransportView& view, HistoryOf<Real>& photon,
                                        RandomBlockOf<Real> words, Sink& sink) {
  // A flight of the track-length estimator is long work by itself, and the lanes of a pack cannot wait.
  constexpr int kMostSites = (Mode == Estimator::kTrackLength || Pack<Real>) ? 1 : kSitesPerEvent;
  VOXGRAY_ASSERT(all(photon.kind == ParticleKind::kPhoton));
  const GridPointOf<Real> point = PhotonGrid::locate(photon.energy);
  const Real split = Mode == Estimator::kSplitting ? splitting_factor(view, photon) : Real{1};
  Collision<Real> at;
  Mask<Real> collides = false;
  for (int sites = 1;; ++sites) {
    const Site<Real> site = view.majorants.has_regions
                                ? fly_to_site<Mode, true>(view, photon, point, split, words, sink)
                                : fly_to_site<Mode, false>(view, photon, point, split, words, sink);
    const Mask<Real> inside = view.grid.contains(photon.position);
    if (!all(inside)) {
      escape(photon, !inside);
      if (!any(inside)) break;
    }
    const Vector3<Real> position = select(inside, photon.position, Vector3<Real>{});
    at.voxel = view.grid.voxel_at(position);
    const Word<Real> type_number = view.type_number(position, at.voxel);
    at.type = view.type(type_number);
    const PhotonCrossSectionsOf<Real> sums = view.photons.cross_sections_at(at.type.material, point);
    const Mask<Real> may_collide = inside & site.is_real;
    if constexpr (Mode == Estimator::kSplitting) {
      set_if(split > 1, at.makes_electron, site.makes_electrons);
      set_if(split > 1, at.changes_photon, !site.makes_electrons);
    } else if constexpr (scores_kerma(Mode)) {
      const TrackLength estimator(view, photon, site.majorant, Mode);
      at.makes_electron = !estimator.covers(type_number, at.type);
      if constexpr (Mode == Estimator::kKermaAtSites) {
        const ScoreOf<Real> kerma{at.voxel, at.type.medium, estimator.energy_at_site(at.type), 0,
                                  uniform_spare(words.c)};
        score_if(may_collide & !at.makes_electron, view, photon, kerma, sink);
      }
    }
    // One number, uniform up to the majorant in cm²/g, decides whether the photon collides, and how.
    VOXGRAY_ASSERT(all((!may_collide) | (sums.total * at.type.mass_per_mm <= site.majorant)));
    const Real cross_section = uniform(words.b) * site.majorant / at.type.mass_per_mm;
    at.process = sums.process_at(cross_section);
    collides = may_collide & (cross_section < sums.total);
    if (any(collides) | (sites == kMostSites)) [[likely]]
      break;
    words = photon.stream.next(view.key);
  }
  if (!any(collides)) return {};
  at.angle_word = words.c;
  at.shared_word = words.d;

  const Mask<Real> makes_pair = at.process == PhotonProcess::kPair;
  const Mask<Real> may_relax = (at.process == PhotonProcess::kPhotoelectric) & (at.type.has_shells != 0);
  const Mask<Real> is_rare = collides & (makes_pair | may_relax);
  if (any(is_rare)) {
    set_if(is_rare, photon.next, select(makes_pair, Event::kPairProduction, Event::kShellAbsorption));
    // A split photon's own collision makes no secondaries, so here it just ends. It lies far above all
    // edges, so its absorption is never undone (see kBelowEdge).
    if (Mode == Estimator::kSplitting) set_if(is_rare & !at.makes_electron, photon.next, Event::kParticleEnd);
  }
  const Mask<Real> is_common = collides & !is_rare;
  if (!any(is_common)) return {};
  // The other lanes of a pack go through a Compton collision that has no effect.
  set_if(!is_common, at.process, PhotonProcess::kCompton);
  at.makes_electron &= is_common;
  at.changes_photon &= is_common;
  return collide(view, photon, at, photon.weight / split, sink);
}

/// Each estimator has its own copy of the flight, of which a run uses one.
template <class Real, class Sink>
HOST_DEVICE ScoreOf<Real> photon_flight(const TransportView& view, HistoryOf<Real>& photon,
                                        const RandomBlockOf<Real>& words, Sink& sink) {
  if (view.estimator == Estimator::kAnalogue)
    return photon_flight<Estimator::kAnalogue>(view, photon, words, sink);
  if (view.estimator == Estimator::kSplitting)
    return photon_flight<Estimator::kSplitting>(view, photon, words, sink);
  if (view.estimator == Estimator::kKermaAtSites)
    return photon_flight<Estimator::kKermaAtSites>(view, photon, words, sink);
  return photon_flight<Estimator::kTrackLength>(view, photon, words, sink);
}

}  // namespace voxgray
