#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "geometry/phantom.hpp"

/// Cuts a phantom into boxes, called regions, so that Woodcock tracking can use a majorant for each.
///
/// Photons that fill a box evenly and isotropically, with fluence Φ, have Φ V M sites in it and cross its
/// surface Φ S/4 times, where V is its volume, S its area and M its majorant. A crossing takes about as long
/// as a site. So a good partition is one with a low
///
///   work = Σ (V M + S/4).
///
/// That is found from the top down: a box is cut in two where that saves most, and the cut is taken back if
/// all the cuts below it together save nothing. The partition changes the speed of a run, and not its mean.
namespace voxgray {

/// A box of voxels, from `low` up to but not including `high`.
struct VoxelBox {
  Index3 low, high;

  bool operator==(const VoxelBox&) const = default;
};

struct BoundedRegion {
  VoxelBox box;
  float most_sites;  // per mm, in any of its voxels
};

struct Partition {
  std::vector<BoundedRegion> regions;
  double work = 0;        // in mm²
  double uncut_work = 0;  // of the phantom as one region
};

/// `sites` gives for each fill the work in a path of 1 mm, were its attenuation the majorant. The grid is
/// seen as cubes of `block_side` voxels: a region either consists of whole cubes, or lies within one. There
/// are at most `most_regions`.
Partition partition_phantom(const Phantom& phantom, std::span<const float> sites, int block_side,
                            std::size_t most_regions);

}  // namespace voxgray
