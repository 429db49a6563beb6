#pragma once

#include <cstdint>

#include "engine/transport/scoring.hpp"

/// The track-length estimator for kilovoltage photons: a flight scores the energy that photons give to
/// electrons on average, and its collisions then score none. The flight is sampled at evenly spaced points
/// with a random offset, which costs less than walking every voxel and has the same mean.
///
/// It applies only where those electrons would stay: in voxels much thicker than their range and away from
/// interfaces, and elsewhere at points too far from a face. Other collisions make electrons as usual.
namespace voxgray {

inline constexpr int kScoringPoints = 8;  // in one flight, at most

HOST_DEVICE bool scored_by_track_length(const TransportView& view, std::uint32_t type_number,
                                        const VoxelType& type, Vec3 position, float photon_energy) {
  return type_number >= view.first_kerma_type ||
         view.stays(type, position - floored(position), photon_energy);
}

/// Scores a flight, given a uniform offset. Flights have no memory, so one that is too long to score at once
/// is cut short; false is then returned, and no collision follows.
template <class Sink>
HOST_DEVICE bool score_flight(const TransportView& view, const History& photon, float majorant, float offset,
                              float& distance, Sink& sink) {
  const Vec3 side = view.grid.spacing;
  const float spacing = larger(1.0f / (view.scoring_points_per_mean_free_path * majorant),
                               smaller(smaller(side.x, side.y), side.z));
  const bool whole = distance < kScoringPoints * spacing;
  distance = smaller(distance, kScoringPoints * spacing);

  const Vec3 velocity = photon.direction * view.grid.inverse_spacing;
  const GridPoint point = PhotonGrid::locate(photon.energy);
  std::uint32_t known_number = kOutside;
  VoxelType type{};
  float energy = 0;
  for (float along = offset * spacing; along < distance;
       along += spacing) {  // NOLINT(bugprone-float-loop-counter)
    const Vec3 position = photon.position + along * velocity;
    if (!view.grid.contains(position)) break;
    const std::uint32_t voxel = view.grid.voxel_at(position);
    const std::uint32_t number = view.type_number(voxel);
    if (number != known_number) {
      known_number = number;
      type = view.type(number);
      energy =
          photon.weight * spacing * type.mass_per_mm * view.photons.energy_transfer(type.material, point);
    }
    if (scored_by_track_length(view, number, type, position, photon.energy)) {
      score(view, photon, voxel, type, energy, 0, sink);  // never used for dose to water
    }
  }
  return whole;
}

}  // namespace voxgray
