#pragma once

#include <cmath>
#include <cstdint>

#include "core/math.hpp"
#include "core/vec3.hpp"
#include "geometry/grid.hpp"

/// Movement through the grid. A position is in voxels from the grid's corner, and an offset is in voxels from
/// a voxel's corner. A velocity is a direction in voxels per mm, so distances are in mm.
///
/// A charged particle has a voxel number and an offset, and the number is the truth. Rounding can therefore
/// neither lose a face nor cross one twice, and no position is ever nudged by an epsilon.
namespace voxgray {

/// Stands in for a velocity of zero in a division. The distance is then beyond any grid, yet finite.
inline constexpr float kLeastVelocity = 1e-20f;

/// The largest float below a positive one.
template <Floats Real>
HOST_DEVICE Real just_below(Real value) {
  return float_from_bits(float_bits(value) - 1);
}

/// For a position inside the grid.
template <class Real>
HOST_DEVICE Vector3<Real> offset_in_voxel(Vector3<Real> position) {
#ifdef __CUDA_ARCH__
  return position - Vec3{std::floor(position.x), std::floor(position.y), std::floor(position.z)};
#else
  return position - vector_cast<Real>(vector_cast<Int<Real>>(position));  // not every CPU can round down
#endif
}

/// Moves a point that rounding left outside [low, high) back in.
HOST_DEVICE Vec3 confined(Vec3 position, Vec3 low, Vec3 high) {
  return {clamped(position.x, low.x, just_below(high.x)), clamped(position.y, low.y, just_below(high.y)),
          clamped(position.z, low.z, just_below(high.z))};
}

/// The part of a ray inside a box, as distances along the ray. It is empty unless enter < leave.
struct RaySpan {
  float enter, leave;
};

HOST_DEVICE RaySpan clip_ray(Vec3 position, Vec3 velocity, Vec3 low, Vec3 high) {
  const auto inverse = [](float v) { return 1.0f / (v == 0 ? kLeastVelocity : v); };
  const Vec3 slowness{inverse(velocity.x), inverse(velocity.y), inverse(velocity.z)};
  // The distances to the two planes of each axis. The ray is inside while it is between all three pairs.
  const Vec3 a = (low - position) * slowness;
  const Vec3 b = (high - position) * slowness;
  return {larger(larger(smaller(a.x, b.x), smaller(a.y, b.y)), larger(smaller(a.z, b.z), 0.0f)),
          smaller(smaller(larger(a.x, b.x), larger(a.y, b.y)), larger(a.z, b.z))};
}

template <class Real>
struct Face {
  Real distance;
  Int<Real> axis;
};

/// The face through which a particle will leave its voxel. One that rounding has put just past it is on it.
template <class Real>
HOST_DEVICE Face<Real> next_face(Vector3<Real> offset, Vector3<Real> velocity) {
  const auto distance = [](Real p, Real v) {
    return select(v >= 0, 1.0f - p, p) / larger(magnitude(v), kLeastVelocity);
  };
  const Real x = distance(offset.x, velocity.x);
  const Real y = distance(offset.y, velocity.y);
  const Real z = distance(offset.z, velocity.z);
  const Real nearest = smaller(smaller(x, y), z);
  return {larger(nearest, 0.0f), select(nearest == x, 0, select(nearest == y, 1, 2))};
}

/// The grid with a border of one voxel all round, so that a particle finds out from the voxel it steps
/// into that it has left. Voxel numbers count the border.
struct BorderedGrid {
  Vec3 extent;                    // in voxels, without the border
  Vec3 spacing, inverse_spacing;  // mm, 1/mm
  std::uint32_t stride_y, stride_z;
  std::uint32_t first;  // the number of the first voxel inside
  std::uint32_t voxel_count;

  static BorderedGrid around(const Grid& grid) {
    const auto [x, y, z] = vector_cast<std::uint32_t>(grid.size + Index3{2, 2, 2});
    return {.extent = vector_cast<float>(grid.size),
            .spacing = vector_cast<float>(grid.spacing),
            .inverse_spacing = vector_cast<float>(Vec3d{1, 1, 1} / grid.spacing),
            .stride_y = x,
            .stride_z = x * y,
            .first = 1 + x + x * y,
            .voxel_count = x * y * z};
  }

  template <class Real>
  [[nodiscard]] HOST_DEVICE Vector3<Real> velocity(Vector3<Real> direction) const {
    return direction * vector_cast<Real>(inverse_spacing);
  }

  template <class Real = float>
  [[nodiscard]] HOST_DEVICE Mask<Real> contains(Vector3<Real> p) const {
    return (smaller(smaller(p.x, p.y), p.z) >= 0) & (p.x < extent.x) & (p.y < extent.y) & (p.z < extent.z);
  }

  /// The number of the voxel that holds a position inside the grid.
  template <class Real = float>
  [[nodiscard]] HOST_DEVICE Word<Real> voxel_at(Vector3<Real> position) const {
    const auto [x, y, z] = vector_cast<Word<Real>>(position);
    return first + x + stride_y * y + stride_z * z;
  }

  /// The position of an offset, never rounded into a neighbour.
  [[nodiscard]] HOST_DEVICE Vec3 position_in(std::uint32_t voxel, Vec3 offset) const {
    const std::uint32_t inner = voxel - first;
    const std::uint32_t in_plane = inner % stride_z;
    const Vec3 corner = vector_cast<float>(
        Vector3<std::uint32_t>{in_plane % stride_y, in_plane / stride_y, inner / stride_z});
    return confined(corner + offset, corner, corner + Vec3{1, 1, 1});
  }

  /// The distance in mm to the nearest face, in any direction.
  template <class Real>
  [[nodiscard]] HOST_DEVICE Real safety(Vector3<Real> offset) const {
    const auto margin = [](Real p, float side) { return smaller(p, 1.0f - p) * side; };
    return smaller(smaller(margin(offset.x, spacing.x), margin(offset.y, spacing.y)),
                   margin(offset.z, spacing.z));
  }

  /// What lies behind a face.
  template <class Real>
  struct Neighbour {
    Word<Real> voxel;
    Real entry;  // the offset along the face's axis at which it is entered
  };

  template <class Real>
  [[nodiscard]] HOST_DEVICE Neighbour<Real> behind(Int<Real> axis, Vector3<Real> velocity,
                                                   Word<Real> voxel) const {
    const Mask<Real> forward = select(axis == 0, velocity.x, select(axis == 1, velocity.y, velocity.z)) >= 0;
    const Word<Real> stride = select(axis == 0, 1U, select(axis == 1, stride_y, stride_z));
    return {select(forward, voxel + stride, voxel - stride), select(forward, 0.0f, 1.0f)};
  }

  /// Moves a particle that `crosses` a face into the next voxel, and puts its offset exactly on that face.
  template <class Real>
  HOST_DEVICE void cross(Mask<Real> crosses, Int<Real> axis, Vector3<Real> velocity, Word<Real>& voxel,
                         Vector3<Real>& offset) const {
    const Neighbour<Real> next = behind(axis, velocity, voxel);
    set_if(crosses, voxel, next.voxel);
    set_if(crosses & (axis == 0), offset.x, next.entry);
    set_if(crosses & (axis == 1), offset.y, next.entry);
    set_if(crosses & (axis == 2), offset.z, next.entry);
  }
};

}  // namespace voxgray
