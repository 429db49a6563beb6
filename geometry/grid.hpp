#pragma once

#include <algorithm>
#include <cstddef>

#include "core/vec3.hpp"

/// The regular grid of voxels on which phantoms, structures and doses lie. Lengths are in mm.
namespace voxgray {

/// A box of equal voxels along the axes of the patient coordinates. These are DICOM's, called LPS: x runs to
/// the patient's left, y to the posterior and z to the superior. A voxel is named by its `cell`, which is its
/// three indices, or by one linear `index`, in which x runs fastest.
struct Grid {
  Index3 size;
  Vec3d spacing;  // positive
  Vec3d origin;   // centre of the first voxel

  [[nodiscard]] std::size_t voxel_count() const {
    return static_cast<std::size_t>(size.x) * static_cast<std::size_t>(size.y) *
           static_cast<std::size_t>(size.z);
  }
  [[nodiscard]] std::size_t index(Index3 cell) const {
    const auto [x, y, z] = vector_cast<std::size_t>(cell);
    return x + static_cast<std::size_t>(size.x) * (y + static_cast<std::size_t>(size.y) * z);
  }
  [[nodiscard]] Index3 cell(std::size_t index) const {
    const auto [nx, ny, nz] = vector_cast<std::size_t>(size);
    return vector_cast<int>(Vector3<std::size_t>{index % nx, index / nx % ny, index / nx / ny});
  }
  [[nodiscard]] Vec3d centre(Index3 cell) const { return origin + vector_cast<double>(cell) * spacing; }
  [[nodiscard]] Vec3d min_corner() const { return origin - 0.5 * spacing; }
  [[nodiscard]] Vec3d max_corner() const { return min_corner() + vector_cast<double>(size) * spacing; }
  /// Also on its surface.
  [[nodiscard]] bool holds(Vec3d point) const {
    const Vec3d low = point - min_corner(), high = max_corner() - point;
    return std::min({low.x, low.y, low.z, high.x, high.y, high.z}) >= 0;
  }
  [[nodiscard]] double voxel_volume() const { return spacing.x * spacing.y * spacing.z; }  // mm³
  [[nodiscard]] double finest_spacing() const { return std::min({spacing.x, spacing.y, spacing.z}); }

  bool operator==(const Grid&) const = default;
};

}  // namespace voxgray
