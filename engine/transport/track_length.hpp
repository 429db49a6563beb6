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
template <class Real>
class TrackLength {
 public:
  /// The majorant is that of the photon's region, which its flight does not leave.
  HOST_DEVICE TrackLength(const TransportView& view, const HistoryOf<Real>& photon, Real majorant,
                          Estimator form)
      : view_(view), photon_(photon), point_(PhotonGrid::locate(photon.energy)) {
    if (form == Estimator::kKermaAtSites) {
      spacing_ = 1 / majorant;
      most_share_ = 1;  // only beside an edge is it more
      return;
    }
    const Vec3 side = view.grid.spacing;
    const Real sparseness =
        smaller(1.0f + kSparsenessPerScattering * static_cast<Real>(photon.scatterings), float{kPoints});
    // Points closer together than a voxel would add work, and little else.
    spacing_ = larger(sparseness / (kPoints * majorant), smaller(smaller(side.x, side.y), side.z));
  }

  /// Whether the estimator stands in for the electrons of a collision at the photon's position.
  [[nodiscard]] HOST_DEVICE Mask<Real> covers(Word<Real> type_number, const VoxelTypeOf<Real>& type) const {
    return applies(type_number, type, photon_.position, share_at_a_point(type));
  }

  /// What a site scores in the second form, if it is covered.
  [[nodiscard]] HOST_DEVICE Real energy_at_site(const VoxelTypeOf<Real>& type) const {
    return photon_.weight * photon_.energy * share_at_a_point(type);
  }

  /// Scores a flight, given two uniform numbers. Flights have no memory, so one that is too long to score at
  /// once is cut short; false is then returned, and no collision follows.
  template <class Sink>
  HOST_DEVICE Mask<Real> score_flight(Real offset, Real rounding, Real& distance, Sink& sink) const {
    const Mask<Real> whole = distance < kPoints * spacing_;
    distance = smaller(distance, kPoints * spacing_);
    const Vector3<Real> stride = view_.grid.velocity(spacing_ * photon_.direction);
    const Real reach = distance / spacing_;  // in spacings, as is `place`
    Word<Real> known_number = kOutside;      // the type that `type` and `share` belong to
    VoxelTypeOf<Real> type{};
    Real share = 0;
    Real place = offset;
    // No early exit, which would split the warp for the rest of the event.
    VOXGRAY_KEEP_LOOP
    for (int i = 0; i < kPoints; ++i, place += 1) {
      const Vector3<Real> point = photon_.position + place * stride;
      const Mask<Real> passed = (place < reach) & view_.grid.contains(point);
      if (!any(passed)) continue;
      const Vector3<Real> position = select(passed, point, photon_.position);
      const Word<Real> voxel = view_.grid.voxel_at(position);
      const Word<Real> number = view_.type_number(position, voxel);
      if (any(passed & (number != known_number))) {
        known_number = number;
        type = view_.type(number);
        share = share_at_a_point(type);
      }
      const ScoreOf<Real> left{voxel, type.medium, photon_.weight * photon_.energy * share, 0, rounding};
      score_if(passed & applies(number, type, position, share), view_, photon_, left, sink);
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
  [[nodiscard]] HOST_DEVICE Real share_at_a_point(const VoxelTypeOf<Real>& type) const {
    return spacing_ * type.mass_per_mm * view_.photons.energy_transfer(type.material, point_) /
           photon_.energy;
  }

  /// The estimator applies where the electrons would stay: anywhere in a voxel that is much thicker than
  /// their range and away from interfaces, and in other voxels too far from a face. Around an absorption edge
  /// the tables give a share above kMostShare, which rules those energies out.
  [[nodiscard]] HOST_DEVICE Mask<Real> applies(Word<Real> type_number, const VoxelTypeOf<Real>& type,
                                               Vector3<Real> position, Real share) const {
    const Mask<Real> modest = share < most_share_;
    const Mask<Real> everywhere = type_number >= view_.first_kerma_type;
    if (!any(modest & !everywhere)) return modest;
    return modest & (everywhere | view_.stays(type, offset_in_voxel(position), photon_.energy));
  }

  const TransportView& view_;
  const HistoryOf<Real>& photon_;
  GridPointOf<Real> point_;  // the photon's energy in the tables
  Real spacing_;             // mm
  float most_share_ = kMostShare;
};

}  // namespace voxgray
