#pragma once

#include <cstdint>

#include "engine/transport/scoring.hpp"

namespace voxgray {

/// The track-length estimator of kerma, for kilovoltage photons (OpenMC manual, tallies). A flight scores
/// the energy that photons give to electrons on average, and its collisions then score none. It is sampled at
/// points a distance Δ apart, from a random offset, which costs less than walking every voxel and has the
/// same mean. Each point scores
///
///   w Δ ρ E μ_tr/ρ,
///
/// where μ_tr counts Compton electrons and photoelectrons. It holds where those stay in their voxel, and
/// neglects their bremsstrahlung. What relaxation brings is left to the collisions.
///
/// In its second form, kKermaAtSites, the points are the sites of Woodcock tracking themselves, which are
/// Δ = 1/M apart on average. They are fewer, but their voxels are looked up anyway. That is the better
/// bargain where most sites are idle, as in a CT, or where many electrons must be followed after all.
class TrackLength {
 public:
  /// The majorant is that of the photon's region, which its flight does not leave.
  HOST_DEVICE TrackLength(const TransportView& view, const History& photon, float majorant, Estimator form)
      : view_(view), photon_(photon), point_(PhotonGrid::locate(photon.energy)) {
    if (form == Estimator::kKermaAtSites) {
      spacing_ = 1 / majorant;
      most_share_ = 1;  // only beside an edge is it more
      return;
    }
    const Vec3 side = view.grid.spacing;
    const float sparseness =
        smaller(1.0f + kSparsenessPerScattering * static_cast<float>(photon.scatterings), float{kPoints});
    // Points closer together than a voxel would add work, and little else.
    spacing_ = larger(sparseness / (kPoints * majorant), smaller(smaller(side.x, side.y), side.z));
  }

  /// Whether the estimator stands in for the electrons of a collision at the photon's position.
  [[nodiscard]] HOST_DEVICE bool covers(std::uint32_t type_number, const VoxelType& type) const {
    return applies(type_number, type, photon_.position, share_at_a_point(type));
  }

  /// What a site scores in the second form, if it is covered.
  [[nodiscard]] HOST_DEVICE float energy_at_site(const VoxelType& type) const {
    return photon_.weight * photon_.energy * share_at_a_point(type);
  }

  /// Scores a flight, given two uniform numbers. Flights have no memory, so one that is too long to score at
  /// once is cut short; false is then returned, and no collision follows.
  template <class Sink>
  HOST_DEVICE bool score_flight(float offset, float rounding, float& distance, Sink& sink) const {
    const bool whole = distance < kPoints * spacing_;
    distance = smaller(distance, kPoints * spacing_);
    const Vec3 stride = spacing_ * photon_.direction * view_.grid.inverse_spacing;
    const float reach = distance / spacing_;  // in spacings, as is `place`
    std::uint32_t known_number = kOutside;    // the type that `type` and `share` belong to
    VoxelType type{};
    float share = 0;
    float place = offset;
    // No early exit, which would split the warp for the rest of the event.
    VOXGRAY_KEEP_LOOP
    for (int i = 0; i < kPoints; ++i, place += 1) {
      const Vec3 position = photon_.position + place * stride;
      if (!((place < reach) & view_.grid.contains(position))) continue;
      const std::uint32_t voxel = view_.grid.voxel_at(position);
      const std::uint32_t number = view_.type_number(position, voxel);
      if (number != known_number) {
        known_number = number;
        type = view_.type(number);
        share = share_at_a_point(type);
      }
      if (applies(number, type, position, share)) {
        score(view_, photon_, {voxel, type.medium, photon_.weight * photon_.energy * share, 0, rounding},
              sink);
      }
    }
    return whole;
  }

 private:
  // These three are judgements. They set the noise and the cost, and not the mean.

  /// The points in a mean free path of the majorant, for an unscattered photon, and the most in one flight.
  static constexpr int kPoints = 8;
  /// Photons that have scattered often make a smooth, low dose. Each scattering widens their spacing by this.
  static constexpr float kSparsenessPerScattering = 0.3f;
  /// Where a photon is absorbed within a spacing or two, as fluorescence is in metal, a point would score a
  /// rare, huge value. So no point scores this share of the photon's energy, or more.
  static constexpr float kMostShare = 0.5f;

  /// The share of the photon's energy that a point scores.
  [[nodiscard]] HOST_DEVICE float share_at_a_point(const VoxelType& type) const {
    return spacing_ * type.mass_per_mm * view_.photons.energy_transfer(type.material, point_) /
           photon_.energy;
  }

  /// The estimator applies where the electrons would stay: anywhere in a voxel that is much thicker than
  /// their range and away from interfaces, and in other voxels too far from a face. Around an absorption edge
  /// the tables give a share above kMostShare, which rules those energies out.
  [[nodiscard]] HOST_DEVICE bool applies(std::uint32_t type_number, const VoxelType& type, Vec3 position,
                                         float share) const {
    return share < most_share_ && (type_number >= view_.first_kerma_type ||
                                   view_.stays(type, offset_in_voxel(position), photon_.energy));
  }

  const TransportView& view_;
  const History& photon_;
  GridPoint point_;  // the photon's energy in the tables
  float spacing_;    // mm
  float most_share_ = kMostShare;
};

}  // namespace voxgray
