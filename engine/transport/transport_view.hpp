#pragma once

#include <cmath>
#include <cstdint>

#include "engine/sources/source_view.hpp"
#include "geometry/voxel_walk.hpp"
#include "physics/charged_view.hpp"
#include "physics/photon_view.hpp"
#include "tally/fixed_point.hpp"

/// The read-only data of a run, as plain values and pointers that are passed to either processor.
namespace voxgray {

/// What voxels of one material, density and cutoff have in common, in one 16-byte read. A voxel itself is
/// the 16-bit number of its type.
struct alignas(16) VoxelType {
  float mass_per_mm;                  // g/cm² in a path of 1 mm
  float electron_cutoff;              // also the medium's production threshold
  float range_coefficient;            // an electron of energy E stops within range_coefficient × E^1.5 mm
  std::uint16_t medium;               // in the charged particles' tables
  std::uint8_t material;              // in the tables that do not depend on density or cutoff
  std::uint8_t has_shells : 1;        // whether absorption can leave a vacancy that relaxes
  std::uint8_t least_step_level : 1;  // one in and beside gas, where steps are halved
};

/// The type of the border around the grid.
inline constexpr std::uint32_t kOutside = 0;

/// The type of each block of 8³ voxels. Photons land all over the grid, whose voxels do not fit the nearest
/// cache. This map does, and in a uniform block it spares them the voxel's read.
struct BlockView {
  static constexpr std::uint32_t kSide = 8, kVoxels = kSide * kSide * kSide;
  /// In place of a type: the block has several. No block lies in the border, so its number is free.
  static constexpr std::uint32_t kMixed = kOutside;

  const std::uint16_t* types;
  std::uint32_t stride_y, stride_z;

  [[nodiscard]] HOST_DEVICE std::uint32_t index(Vector3<std::uint32_t> cell) const {
    return cell.x / kSide + cell.y / kSide * stride_y + cell.z / kSide * stride_z;
  }
  /// A voxel's place among those of its block.
  HOST_DEVICE static std::uint32_t index_within(Vector3<std::uint32_t> cell) {
    return cell.x % kSide + kSide * (cell.y % kSide + kSide * (cell.z % kSide));
  }
};

/// A box of voxels with a majorant of its own, in two 16-byte reads.
struct Region {
  struct alignas(16) Corner {
    Vec3 place;                // in voxels
    std::uint32_t first_node;  // of the region's majorant; only the low corner has it
  };
  Corner low, high;
};

/// The majorants of Woodcock tracking: upper bounds on the attenuation coefficient, per mm. MajorantTable
/// explains them.
struct MajorantView {
  static constexpr std::uint32_t kMostRegions = 1U << 16;

  const float* nodes;  // [table][PhotonGrid]; the first table holds for the whole phantom
  bool has_regions;
  const Region* regions;
  /// Each block's region. If it has several, kMostRegions + where its voxels begin in `voxel_regions`.
  const std::uint32_t* block_regions;
  const std::uint16_t* voxel_regions;

  [[nodiscard]] HOST_DEVICE float at(std::uint32_t first_node, GridPoint point) const {
    const float* pair = nodes + (first_node + point.node);
    return mix(read_only(pair[0]), read_only(pair[1]), point.fraction);
  }

  /// For a position inside a phantom that has regions.
  [[nodiscard]] HOST_DEVICE Region region_at(const BlockView& blocks, Vec3 position) const {
    const auto cell = vector_cast<std::uint32_t>(position);
    std::uint32_t number = read_only(block_regions[blocks.index(cell)]);
    if (number >= kMostRegions)
      number = read_only(voxel_regions[number - kMostRegions + BlockView::index_within(cell)]);
    return {read_only(regions[number].low), read_only(regions[number].high)};
  }
};

/// A voxel's part in a channel: its deposits count there with this weight.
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

/// The variance reduction in force: none, splitting.hpp, or one of the two forms of track_length.hpp.
enum class Estimator : std::uint32_t { kAnalogue, kSplitting, kTrackLength, kKermaAtSites };

HOST_DEVICE constexpr bool scores_kerma(Estimator estimator) {
  return estimator >= Estimator::kTrackLength;
}

/// All that a history reads. Model owns what it points to.
struct TransportView {
  BorderedGrid grid;
  const std::uint16_t* voxels;
  BlockView blocks;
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
  float least_photon_weight;       // lighter ones play Russian roulette; zero if none does
  std::uint32_t first_kerma_type;  // from this type on, the track-length estimator scores the whole voxel

  FeedView feed;

  [[nodiscard]] std::uint32_t tally_size() const {
    return grid.voxel_count + channels.count * ChannelView::kStripes;
  }

  [[nodiscard]] HOST_DEVICE std::uint32_t type_number(std::uint32_t voxel) const {
    return read_only(voxels[voxel]);
  }
  /// For a position inside, and its voxel.
  [[nodiscard]] HOST_DEVICE std::uint32_t type_number(Vec3 position, std::uint32_t voxel) const {
    const std::uint32_t common = read_only(blocks.types[blocks.index(vector_cast<std::uint32_t>(position))]);
    return common != BlockView::kMixed ? common : type_number(voxel);
  }
  [[nodiscard]] HOST_DEVICE VoxelType type(std::uint32_t number) const { return read_only(types[number]); }

  /// The majorant at a position inside.
  [[nodiscard]] HOST_DEVICE float majorant_at(Vec3 position, GridPoint point) const {
    return majorants.at(majorants.has_regions ? majorants.region_at(blocks, position).low.first_node : 0,
                        point);
  }

  /// Range rejection: whether an electron ends in the voxel where it is, so that following it would change
  /// nothing but for its bremsstrahlung, which is neglected.
  [[nodiscard]] HOST_DEVICE bool stays(const VoxelType& where, Vec3 offset, float energy) const {
    const float range = where.range_coefficient * energy * std::sqrt(energy);
    return (energy < kMinEnergyF) | ((energy < rejection_energy) & (range < grid.safety(offset)));
  }
};

}  // namespace voxgray
