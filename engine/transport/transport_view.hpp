#pragma once

#include <cmath>
#include <cstdint>

#include "engine/sources/source_view.hpp"
#include "geometry/voxel_walk.hpp"
#include "physics/charged_view.hpp"
#include "physics/photon_view.hpp"
#include "tally/fixed_point.hpp"

namespace voxgray {

/// What voxels have in common. A voxel itself is the 16-bit number of its type.
struct alignas(16) VoxelType {
  float mass_per_mm;        // g/cm²
  float electron_cutoff;    // also the medium's production threshold
  float range_coefficient;  // an electron of energy E stops within range_coefficient × E^1.5 mm
  std::uint16_t medium;
  std::uint8_t material;
  bool has_shells;
};

/// The type of the border around the grid.
inline constexpr std::uint32_t kOutside = 0;

/// Upper bounds on the attenuation coefficient, per mm.
struct alignas(8) Majorants {
  float outside_box, inside_box;
};

/// The box holds the few voxels, such as an implant's, that would raise the majorant everywhere.
struct MajorantView {
  const Majorants* nodes;  // [PhotonGrid]
  bool has_box;
  Vec3 box_low, box_high;

  [[nodiscard]] HOST_DEVICE Majorants at(GridPoint point) const {
    const Majorants a = read_only(nodes[point.node]);
    const Majorants b = read_only(nodes[point.node + 1]);
    return {mix(a.outside_box, b.outside_box, point.fraction),
            mix(a.inside_box, b.inside_box, point.fraction)};
  }
};

struct alignas(8) ChannelMember {
  std::uint32_t channel;
  float weight;
};

/// A channel sums a history's deposits over many voxels. It is tallied like a voxel, after the real ones, so
/// it gets the same exact uncertainty. Each has many stripes, of which a history uses one, because a single
/// address would hold up the atomics. Channel zero is the absorbed energy, if the voxels score dose to water;
/// the others are the structures.
struct ChannelView {
  static constexpr std::uint32_t kStripes = 512;

  const std::uint32_t* first_members;  // [voxel + 1]
  const ChannelMember* members;
  std::uint32_t count;  // zero if none is used
  bool to_water, has_structures;
};

enum class Estimator : std::uint32_t { kAnalogue, kSplitting, kTrackLength };

/// All that a history reads. Model owns what it points to.
struct TransportView {
  BorderedGrid grid;
  const std::uint16_t* voxels;
  const VoxelType* types;
  MajorantView majorants;
  PhotonView photons;
  ChargedView charged;
  SourceView sources;
  ChannelView channels;
  EnergyScale scale;
  RandomKey key;

  float rejection_energy;  // electrons below it that cannot leave their voxel end there
  int first_step_level;    // of charged particles from a source

  Estimator estimator;
  float max_splitting;
  float splitting_per_mev;  // of a photon's weight times its energy

  float scoring_points_per_mean_free_path;
  std::uint32_t first_kerma_type;  // from this type on, the track-length estimator scores the whole voxel

  [[nodiscard]] std::uint32_t tally_size() const {
    return grid.voxel_count + channels.count * ChannelView::kStripes;
  }

  [[nodiscard]] HOST_DEVICE std::uint32_t type_number(std::uint32_t voxel) const {
    return read_past_cache(voxels[voxel]);
  }
  [[nodiscard]] HOST_DEVICE VoxelType type(std::uint32_t number) const { return read_only(types[number]); }

  /// Whether an electron ends in the voxel where it is, so that following it would change nothing.
  [[nodiscard]] HOST_DEVICE bool stays(const VoxelType& where, Vec3 offset, float energy) const {
    const float range = where.range_coefficient * energy * std::sqrt(energy);
    return (energy < static_cast<float>(kMinEnergy)) |
           ((energy < rejection_energy) & (range < grid.safety(offset)));
  }
};

}  // namespace voxgray
