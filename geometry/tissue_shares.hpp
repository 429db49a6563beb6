#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "geometry/solid_scene.hpp"
#include "geometry/structure.hpp"

/// How much of a voxel is left to tissue where capsules and applicators lie in it.
namespace voxgray {

struct TissueShare {
  /// A voxel with less counts as having none. Its dose would rest on a sliver, whose volume is too rough.
  static constexpr float kLeast = 0.05f;

  std::uint32_t voxel;  // index in the grid
  float share;          // of its volume: zero, or from kLeast to below one
};

/// The voxels that the staying bodies reach into, by ascending index. With a `visitor`, it gives those which
/// that body reaches into, and what all of them leave there. The scene's corner must be the grid's.
std::vector<TissueShare> tissue_shares(const SolidScene& scene, const Grid& grid,
                                       std::uint32_t visitor = SceneView::kNoBody);

/// The structure's tissue alone. Within a voxel, the bodies are taken to displace it and the rest alike.
Structure without_bodies(const Structure& structure, std::span<const TissueShare> shares);

}  // namespace voxgray
