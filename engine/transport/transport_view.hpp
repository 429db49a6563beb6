#pragma once

#include <cmath>
#include <cstdint>

#include "engine/sources/sealed_view.hpp"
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

/// The types of a pack's voxels, with each field in a word of its own.
template <class Real>
struct PackedVoxelTypes {
  Real mass_per_mm, electron_cutoff, range_coefficient;
  Int<Real> medium, material, has_shells, least_step_level;

  static PackedVoxelTypes read(const VoxelType* types, Word<Real> number) {
    struct Row {
      Real mass_per_mm, electron_cutoff, range_coefficient;
      Int<Real> narrow;  // the other fields, from the lowest bit up
    };
    const auto [mass, cutoff, range, narrow] = look_up_as<Row>(types, number);
    return {
        mass, cutoff, range, narrow & 0xffff, (narrow >> 16) & 0xff, (narrow >> 24) & 1, (narrow >> 25) & 1};
  }
};

template <class Real>
using VoxelTypeOf = std::conditional_t<Pack<Real>, PackedVoxelTypes<Real>, VoxelType>;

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
  bool has_uniform = true;  // false if so few blocks are uniform that `types` is not worth reading

  template <Words Number = std::uint32_t>
  [[nodiscard]] HOST_DEVICE Number index(Vector3<Number> cell) const {
    return cell.x / kSide + cell.y / kSide * stride_y + cell.z / kSide * stride_z;
  }
  /// A voxel's place among those of its block.
  template <Words Number = std::uint32_t>
  HOST_DEVICE static Number index_within(Vector3<Number> cell) {
    return cell.x % kSide + kSide * (cell.y % kSide + kSide * (cell.z % kSide));
  }
};

/// A box of voxels with a majorant of its own, in two 16-byte reads.
template <class Real>
struct RegionOf {
  struct alignas(kRowAlignment<Real, 4>) Corner {
    Vector3<Real> place;    // in voxels
    Word<Real> first_node;  // of the region's majorant; only the low corner has it
  };
  Corner low, high;
};
using Region = RegionOf<float>;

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

  template <class Real>
  [[nodiscard]] HOST_DEVICE Real at(Word<Real> first_node, GridPointOf<Real> point) const {
    return interpolate(nodes, first_node + static_cast<Word<Real>>(point.node), point.fraction);
  }

  /// For a position inside a phantom that has regions.
  template <class Real>
  [[nodiscard]] HOST_DEVICE RegionOf<Real> region_at(const BlockView& blocks, Vector3<Real> position) const {
    const auto cell = vector_cast<Word<Real>>(position);
    Word<Real> number = look_up(block_regions, blocks.index(cell));
    if (const Mask<Real> several = number >= kMostRegions; any(several)) {
      const Word<Real> place = select(several, number - kMostRegions + BlockView::index_within(cell), 0U);
      set_if(several, number, look_up(voxel_regions, place));
    }
    return look_up(regions, number);
  }
};

/// A voxel's part in a channel: its deposits count there with this weight.
struct alignas(8) ChannelMember {
  std::uint32_t channel;
  float weight;
};

/// A channel sums a history's deposits over many voxels. It is tallied like a voxel, after the real ones, so
/// it gets the same exact uncertainty. Each has many stripes, of which a history uses one, because a single
/// address would hold up the atomics. Channel zero is the absorbed energy, if the voxels score something
/// else; the others are the structures.
struct ChannelView {
  static constexpr std::uint32_t kStripes = 512;

  const std::uint32_t* first_members;  // [voxel + 1]
  const ChannelMember* members;
  std::uint32_t count;  // zero if none is used
  bool keeps_absorbed, to_water, has_structures;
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
  SealedView sealed;

  [[nodiscard]] std::uint32_t tally_size() const {
    return grid.voxel_count + channels.count * ChannelView::kStripes;
  }

  template <Words Number>
  [[nodiscard]] HOST_DEVICE Number type_number(Number voxel) const {
    return look_up(voxels, voxel);
  }
  /// For a position inside, and its voxel.
  template <class Real>
  [[nodiscard]] HOST_DEVICE Word<Real> type_number(Vector3<Real> position, Word<Real> voxel) const {
    Word<Real> number = BlockView::kMixed;
    if (blocks.has_uniform) number = look_up(blocks.types, blocks.index(vector_cast<Word<Real>>(position)));
    if (const Mask<Real> mixed = number == BlockView::kMixed; any(mixed)) {
      set_if(mixed, number, type_number(select(mixed, voxel, 0U)));
    }
    return number;
  }
  [[nodiscard]] HOST_DEVICE VoxelType type(std::uint32_t number) const { return read_only(types[number]); }
  template <Pack Number>
  [[nodiscard]] VoxelTypeOf<Float<Number>> type(Number number) const {
    return PackedVoxelTypes<Float<Number>>::read(types, number);
  }

  /// The majorant at a position inside.
  [[nodiscard]] HOST_DEVICE float majorant_at(Vec3 position, GridPoint point) const {
    return majorants.at(majorants.has_regions ? majorants.region_at(blocks, position).low.first_node : 0,
                        point);
  }

  /// Range rejection: whether an electron ends in the voxel where it is, so that following it would change
  /// nothing but for its bremsstrahlung, which is neglected.
  template <class Real>
  [[nodiscard]] HOST_DEVICE Mask<Real> stays(const VoxelTypeOf<Real>& where, Vector3<Real> offset,
                                             Real energy) const {
    const Real range = where.range_coefficient * energy * square_root(energy);
    return (energy < kMinEnergyF) | ((energy < rejection_energy) & (range < grid.safety(offset)));
  }
};

}  // namespace voxgray
