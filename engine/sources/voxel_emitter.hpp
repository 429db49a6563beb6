#pragma once

#include <optional>

#include "engine/sources/sampled.hpp"

/// Isotropic emission from an image, such as one of activity. An alias table picks a voxel of the image by
/// its weight, and the point is uniform in the part of that voxel which lies inside the phantom.
namespace voxgray {

/// The sum of the weights inside the phantom. A voxel on its edge counts by its volume there.
double weight_inside(const VoxelEmitter& emitter, const Grid& phantom);

EmitterTables make_emitter(const VoxelEmitter& image, const Grid& phantom);

inline Reach reach_of(const VoxelEmitter& image, const Grid& phantom) {
  return {.emits_inside = weight_inside(image, phantom) > 0};
}

inline std::optional<double> cell_width(const VoxelEmitter& image) {
  return image.grid.finest_spacing();
}

}  // namespace voxgray
