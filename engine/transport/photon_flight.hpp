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
class WayOut {
 public:
  HOST_DEVICE WayOut(const Region& region, Vec3 position, Vec3 velocity)
      : low_(region.low.place), high_(region.high.place) {
    const auto to_plane = [](float p, float v, float low, float high) {
      return (v >= 0 ? high - p : p - low) / larger(std::abs(v), kLeastVelocity);
    };
    to_planes_ = {to_plane(position.x, velocity.x, low_.x, high_.x),
                  to_plane(position.y, velocity.y, low_.y, high_.y),
                  to_plane(position.z, velocity.z, low_.z, high_.z)};
  }

  /// In mm.
  [[nodiscard]] HOST_DEVICE float distance() const {
    return smaller(smaller(to_planes_.x, to_planes_.y), to_planes_.z);
  }

  /// Corrects the rounding of a flight's end, which must not decide between two regions. A flight that leaves
  /// ends at the first position beyond the surface, and any other inside.
  [[nodiscard]] HOST_DEVICE Vec3 settled(Vec3 end, Vec3 velocity, bool leaves) const {
    const auto settle = [&](float p, float v, float to_plane, float low, float high) {
      const float beyond = v >= 0 ? high : (low > 0 ? just_below(low) : -1.0f);
      return (leaves & (to_plane == distance())) ? beyond : clamped(p, low, just_below(high));
    };
    return {settle(end.x, velocity.x, to_planes_.x, low_.x, high_.x),
            settle(end.y, velocity.y, to_planes_.y, low_.y, high_.y),
            settle(end.z, velocity.z, to_planes_.z, low_.z, high_.z)};
  }

 private:
  Vec3 low_, high_;
  Vec3 to_planes_;  // the distances to the plane ahead, along each axis
};

/// A collision, and the random words that are left for it. Without variance reduction it does two things: it
/// gives energy to an electron, and it changes the photon. Variance reduction parts them.
struct Collision {
  PhotonProcess process{};
  std::uint32_t voxel = 0;
  VoxelType type{};
  std::uint32_t angle_word = 0;
  std::uint32_t shared_word = 0;  // the azimuth in its upper half, and the table's node in its lowest byte
  bool makes_electron = true;
  bool changes_photon = true;
};

/// Compton, Rayleigh and photoelectric collisions share this code: they differ only in their table of angles,
/// and in the share of the energy that the electron gets. A Compton electron takes the momentum that the
/// photon loses. No binding energy is taken off; shells that relax have an event of their own.
template <class Sink>
HOST_DEVICE Score collide(const TransportView& view, History& photon, const Collision& at,
                          float electron_weight, Sink& sink) {
  const bool absorbed = at.process == PhotonProcess::kPhotoelectric;
  const float one_minus_cos =
      view.photons.sample_angle(at.type.material, at.process, photon.energy, at.shared_word, at.angle_word);
  const Vec3 turned = deflected(photon.direction, one_minus_cos, uniform_high(at.shared_word));
  const float recoil =
      compton_recoil(photon.energy, at.process == PhotonProcess::kCompton ? one_minus_cos : 0.0f);
  const float given = absorbed ? photon.energy : recoil;
  const float kept = photon.energy - given;

  const bool stays = view.stays(at.type, offset_in_voxel(photon.position), given);
  float local = (at.makes_electron & stays) ? electron_weight * given : 0.0f;
  if (at.makes_electron & !stays) {
    const Vec3 momentum = absorbed ? turned : photon.energy * photon.direction - kept * turned;
    sink.push({photon.position, normalized(momentum), given, electron_weight, ParticleKind::kElectron});
  }
  if (at.changes_photon) {
    photon.direction = turned;
    photon.energy = kept;
    photon.to_splitting_site = 0;
    ++photon.scatterings;
    if (!(kept >= view.photons.cutoff)) {
      local += photon.weight * kept;
      photon.next = Event::kParticleEnd;
    }
  }
  const float mean_electron_energy = 0.5f * given;  // on its way to rest
  return {at.voxel, at.type.medium, local, mean_electron_energy, uniform_spare(at.angle_word)};
}

/// Where evenly spaced sites or scoring points begin, as a share of their spacing. The word also gives the
/// flight's length, by its upper half, so here its halves are swapped. Sixteen bits would not do: a whole
/// phantom of gas may lie within a millionth of a mean free path.
HOST_DEVICE float first_offset(std::uint32_t word) {
  return uniform((word << 16) | (word >> 16));
}

/// The end of a flight.
struct Site {
  float majorant;
  bool is_real;          // false at a region's surface, or where the estimator has cut the flight short
  bool makes_electrons;  // of a split photon: whether it is a splitting site, and not one of its own
};

/// Moves the photon to its next site. Word a gives the distance, and c the rounding of what is scored.
template <Estimator Mode, bool HasRegions, class Sink>
HOST_DEVICE Site fly_to_site(const TransportView& view, History& photon, GridPoint point, float split,
                             RandomBlock words, Sink& sink) {
  const Vec3 velocity = photon.direction * view.grid.inverse_spacing;
  const Region region = HasRegions ? view.majorants.region_at(view.blocks, photon.position) : Region{};
  const WayOut way_out(region, photon.position, velocity);
  const float majorant = view.majorants.at(region.low.first_node, point);

  float optical_depth = exponential(words.a);
  bool leaves = HasRegions && way_out.distance() * majorant <= optical_depth;
  if (leaves) optical_depth = way_out.distance() * majorant;
  const bool splits =
      split > 1 && reaches_splitting_site(photon, split, first_offset(words.a), optical_depth);
  float distance = optical_depth / majorant;
  const bool whole = Mode != Estimator::kTrackLength ||
                     TrackLength(view, photon, majorant, Mode)
                         .score_flight(first_offset(words.a), uniform_spare(words.c), distance, sink);
  leaves &= whole & !splits;

  photon.position = photon.position + distance * velocity;
  if (HasRegions) photon.position = way_out.settled(photon.position, velocity, leaves);
  return {majorant, whole && !leaves, splits};
}

/// One event of a photon: it flies to its next collision, or past a few sites without one.
///
/// The words: a gives the distance, b the process, and c and d go to the collision.
template <Estimator Mode, class Sink>
HOST_DEVICE Score photon_flight(const TransportView& view, History& photon, RandomBlock words, Sink& sink) {
  // More sites save turns of the scheduler, but make a warp wait for its unluckiest lane. Three is a
  // judgement. A flight of the track-length estimator is long work by itself.
  constexpr int kSitesPerEvent = Mode == Estimator::kTrackLength ? 1 : 3;
  VOXGRAY_ASSERT(photon.kind == ParticleKind::kPhoton);
  const GridPoint point = PhotonGrid::locate(photon.energy);
  const float split = Mode == Estimator::kSplitting ? splitting_factor(view, photon) : 1.0f;
  Collision at;
  bool collides = false;
  for (int sites = 1;; ++sites) {
    const Site site = view.majorants.has_regions
                          ? fly_to_site<Mode, true>(view, photon, point, split, words, sink)
                          : fly_to_site<Mode, false>(view, photon, point, split, words, sink);
    if (!view.grid.contains(photon.position)) {
      escape(photon);
      break;
    }
    at.voxel = view.grid.voxel_at(photon.position);
    const std::uint32_t type_number = view.type_number(photon.position, at.voxel);
    at.type = view.type(type_number);
    if (split > 1) {
      at.makes_electron = site.makes_electrons;
      at.changes_photon = !site.makes_electrons;
    }
    if (scores_kerma(Mode)) {
      const TrackLength estimator(view, photon, site.majorant, Mode);
      at.makes_electron = !estimator.covers(type_number, at.type);
      if (Mode == Estimator::kKermaAtSites && (site.is_real & !at.makes_electron))
        score(view, photon,
              {at.voxel, at.type.medium, estimator.energy_at_site(at.type), 0, uniform_spare(words.c)}, sink);
    }
    const PhotonCrossSections sums = view.photons.cross_sections_at(at.type.material, point);
    // One number, uniform up to the majorant in cm²/g, decides whether the photon collides, and how.
    VOXGRAY_ASSERT(!site.is_real || sums.total * at.type.mass_per_mm <= site.majorant);
    const float cross_section = uniform(words.b) * site.majorant / at.type.mass_per_mm;
    at.process = sums.process_at(cross_section);
    collides = site.is_real & (cross_section < sums.total);
    if (collides | (sites == kSitesPerEvent)) [[likely]]
      break;
    words = photon.stream.next(view.key);
  }
  if (!collides) return {};
  at.angle_word = words.c;
  at.shared_word = words.d;

  const bool makes_pair = at.process == PhotonProcess::kPair;
  const bool may_relax = (at.process == PhotonProcess::kPhotoelectric) & (at.type.has_shells != 0);
  if (makes_pair | may_relax) {
    photon.next = makes_pair ? Event::kPairProduction : Event::kShellAbsorption;
    // A split photon's own collision makes no secondaries, so here it just ends. It lies far above all
    // edges, so its absorption is never undone (see kBelowEdge).
    if (Mode == Estimator::kSplitting && !at.makes_electron) photon.next = Event::kParticleEnd;
    return {};
  }
  return collide(view, photon, at, photon.weight / split, sink);
}

/// Each estimator has its own copy of the flight, of which a run uses one.
template <class Sink>
HOST_DEVICE Score photon_flight(const TransportView& view, History& photon, RandomBlock words, Sink& sink) {
  if (view.estimator == Estimator::kAnalogue)
    return photon_flight<Estimator::kAnalogue>(view, photon, words, sink);
  if (view.estimator == Estimator::kSplitting)
    return photon_flight<Estimator::kSplitting>(view, photon, words, sink);
  if (view.estimator == Estimator::kKermaAtSites)
    return photon_flight<Estimator::kKermaAtSites>(view, photon, words, sink);
  return photon_flight<Estimator::kTrackLength>(view, photon, words, sink);
}

}  // namespace voxgray
