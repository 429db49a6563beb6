#pragma once

#include <cstdint>

#include "core/direction.hpp"
#include "engine/transport/history.hpp"
#include "engine/transport/track_length.hpp"

/// Photons fly by Woodcock tracking: sites are sampled with a majorant, and the voxel at a site decides
/// whether a collision takes place.
///
/// With splitting by n, sites come n times as often. Each collision makes its secondaries with 1/n of the
/// weight, and one in n also changes the photon.
namespace voxgray {

/// A power of two. Photons that carry little energy add little variance, so they are split less.
HOST_DEVICE float splitting(const TransportView& view, const History& photon) {
  const float wanted =
      clamped(photon.weight * photon.energy * view.splitting_per_mev, 1.0f, view.max_splitting);
  return float_from_bits(float_bits(wanted) & 0xff800000U);
}

/// True for one in `split` values of the word's low eight bits.
HOST_DEVICE bool changes_photon(float split, std::uint32_t word) {
  return (word & (static_cast<std::uint32_t>(split) - 1)) == 0;
}

struct Site {
  float distance;
  float majorant;  // there
};

HOST_DEVICE Site next_site(const MajorantView& view, Majorants majorants, Vec3 position, Vec3 velocity,
                           float optical_depth) {
  const float free_flight = optical_depth / majorants.outside_box;
  if (view.has_box) {
    const RaySpan span = clip_ray(position, velocity, view.box_low, view.box_high);
    if (span.enter < smaller(span.leave, free_flight)) {
      const float left = optical_depth - span.enter * majorants.outside_box;
      const float beyond = left - (span.leave - span.enter) * majorants.inside_box;
      return beyond < 0 ? Site{span.enter + left / majorants.inside_box, majorants.inside_box}
                        : Site{span.leave + beyond / majorants.outside_box, majorants.outside_box};
    }
  }
  return {free_flight, majorants.outside_box};
}

/// A real collision, and the random words that are left for it.
struct Collision {
  PhotonProcess process;
  std::uint32_t voxel, type_number;
  VoxelType type;
  std::uint32_t angle_word;
  std::uint32_t shared_word;  // from the top: 16 bits of azimuth, 8 for splitting, 8 for the table's node
};

/// Compton, Rayleigh and photoelectric collisions differ only in the table of angles and in who gets the
/// energy.
template <class Sink>
HOST_DEVICE void collide(const TransportView& view, History& photon, const Collision& at, float split,
                         Sink& sink) {
  const bool absorbed = at.process == PhotonProcess::kPhotoelectric;
  const float one_minus_cos =
      view.photons.sample_angle(at.type.material, at.process, photon.energy, at.shared_word, at.angle_word);
  const Vec3 turned = deflected(photon.direction, one_minus_cos, uniform_high(at.shared_word));
  const float recoiling = at.process == PhotonProcess::kCompton ? one_minus_cos : 0.0f;
  const float given_share = recoiling * photon.energy / (kElectronMassF + recoiling * photon.energy);
  const float given = absorbed ? photon.energy : given_share * photon.energy;
  const float kept = photon.energy - given;

  float local = 0;
  if (!view.track_length ||
      !scored_by_track_length(view, at.type_number, at.type, photon.position, photon.energy)) {
    const float weight = photon.weight / split;
    if (view.stays(at.type, photon.position - floored(photon.position), given)) {
      local = weight * given;
    } else {
      const Vec3 recoil = absorbed ? turned : photon.energy * photon.direction - kept * turned;
      sink.push({photon.position, normalized(recoil), given, weight, ParticleKind::kElectron});
    }
  }
  if (changes_photon(split, at.shared_word >> 8)) {
    photon.direction = turned;
    photon.energy = kept;
    if (!(kept >= view.photons.cutoff)) {
      local += photon.weight * kept;
      photon.next = Event::kParticleEnd;
    }
  }
  if (local != 0) sink.deposit(at.voxel, local);
}

/// Flies to the next real collision, or past a few sites without one, so that a warp does not wait for its
/// unluckiest lane.
template <class Sink>
HOST_DEVICE void photon_flight(const TransportView& view, History& photon, Sink& sink) {
  constexpr int kSitesPerEvent = 3;
  const GridPoint point = PhotonGrid::locate(photon.energy);
  const Majorants majorants = view.majorants.at(point);
  const float split = splitting(view, photon);
  const Vec3 velocity = photon.direction * view.grid.inverse_spacing;
  Collision at{};
  bool collides = false;
  for (int sites_left = view.track_length ? 1 : kSitesPerEvent; sites_left > 0 && !collides; --sites_left) {
    const RandomBlock words = photon.stream.next(view.seed);
    Site site = next_site(view.majorants, majorants, photon.position, velocity, exponential(words.a) / split);
    bool reached = true;
    if (view.track_length) {
      // Flights have no memory, so one that is too long to score at once is cut short and sampled anew.
      const float spacing = scoring_spacing(view, majorants.outside_box);
      reached = site.distance < kScoringPoints * spacing;
      site.distance = smaller(site.distance, kScoringPoints * spacing);
      score_flight(view, photon, site.distance, spacing, uniform_low(words.a), sink);
    }
    photon.position = photon.position + site.distance * velocity;
    if (!view.grid.contains(photon.position) || photon.stream.blocks_drawn >= kMaxBlocks) {
      escape(photon);
      break;
    }
    at.voxel = view.grid.voxel_at(photon.position);
    at.type_number = view.type_number(at.voxel);
    at.type = view.type(at.type_number);
    const PhotonCrossSections sums = view.photons.cross_sections_at(at.type.material, point);
    const float value = uniform(words.b) * site.majorant / at.type.mass_per_mm;
    collides = reached && value < sums.total;
    at.process = sums.process_at(value);
    at.angle_word = words.c;
    at.shared_word = words.d;
  }
  if (!collides) return;
  if (at.process == PhotonProcess::kPair) {
    photon.next = Event::kPairProduction;
  } else if (at.process == PhotonProcess::kPhotoelectric && at.type.has_shells) {
    photon.next = Event::kShellAbsorption;
  } else {
    collide(view, photon, at, split, sink);
  }
}

}  // namespace voxgray
