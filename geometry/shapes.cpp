#include "geometry/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/assert.hpp"
#include "core/large_arrays.hpp"

namespace voxgray {
namespace {

/// A point this many mm outside a surface counts as on it. Otherwise rounding would decide whether a voxel
/// centre at 3 × 0.1 lies within a box that ends at 0.3.
constexpr double kOnSurface = 1e-9;

Box bounds(const Box& box) {
  return box;
}

Box bounds(const Sphere& sphere) {
  const Vec3d reach{sphere.radius, sphere.radius, sphere.radius};
  return {sphere.centre - reach, sphere.centre + reach};
}

Box bounds(const Cylinder& cylinder) {
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    box.min[axis] = std::min(cylinder.start[axis], cylinder.end[axis]) - cylinder.radius;
    box.max[axis] = std::max(cylinder.start[axis], cylinder.end[axis]) + cylinder.radius;
  }
  return box;
}

// These are asked only about points within the solid's bounds.
bool contains(const Box& /*box*/, Vec3d /*point*/) {
  return true;
}

bool contains(const Sphere& sphere, Vec3d point) {
  return norm(point - sphere.centre) <= sphere.radius + kOnSurface;
}

bool contains(const Cylinder& cylinder, Vec3d point) {
  const double length = norm(cylinder.end - cylinder.start);
  const Vec3d axis = (1 / length) * (cylinder.end - cylinder.start);
  const Vec3d offset = point - cylinder.start;
  const double along = dot(offset, axis);
  return along >= -kOnSurface && along <= length + kOnSurface &&
         norm(offset - along * axis) <= cylinder.radius + kOnSurface;
}

/// The voxels whose centres lie within a solid's bounds.
struct CellRange {
  Index3 begin, end;
};

CellRange cell_range(const Grid& grid, const Solid& solid) {
  const Box box = bounding_box(solid);
  CellRange range;
  for (int axis = 0; axis < 3; ++axis) {
    const auto index = [&](double position) { return (position - grid.origin[axis]) / grid.spacing[axis]; };
    const double size = grid.size[axis];
    const double begin = std::clamp(std::ceil(index(box.min[axis] - kOnSurface)), 0.0, size);
    const double end = std::clamp(std::floor(index(box.max[axis] + kOnSurface)) + 1, begin, size);
    range.begin[axis] = static_cast<int>(begin);
    range.end[axis] = static_cast<int>(end);
  }
  return range;
}

/// Returns the number of voxels painted.
template <class AnySolid>
std::size_t paint(Phantom& phantom, const AnySolid& solid, std::uint16_t label) {
  const Grid& grid = phantom.grid;
  const auto [begin, end] = cell_range(grid, solid);
  std::size_t count = 0;
  for (int z = begin.z; z < end.z; ++z) {
    for (int y = begin.y; y < end.y; ++y) {
      for (int x = begin.x; x < end.x; ++x) {
        if (!contains(solid, grid.centre({x, y, z}))) continue;
        phantom.voxels[grid.index({x, y, z})] = label;
        ++count;
      }
    }
  }
  return count;
}

}  // namespace

Box bounding_box(const Solid& solid) {
  return std::visit([](const auto& each) { return bounds(each); }, solid);
}

bool holds(const Solid& solid, Vec3d point) {
  const Box box = bounding_box(solid);
  for (int axis = 0; axis < 3; ++axis) {
    if (point[axis] < box.min[axis] - kOnSurface || point[axis] > box.max[axis] + kOnSurface) return false;
  }
  return std::visit([&](const auto& each) { return contains(each, point); }, solid);
}

Index3 painting_size(const Grid& grid, const Solid& solid) {
  const auto [begin, end] = cell_range(grid, solid);
  return end - begin;
}

std::size_t painting_cost(const Grid& grid, const Solid& solid) {
  const auto [x, y, z] = vector_cast<std::size_t>(painting_size(grid, solid));
  return x * y * z;
}

Painting paint_phantom(const Grid& grid, Fill background, const std::vector<Shape>& shapes) {
  VOXGRAY_ASSERT(shapes.size() < Phantom::kMaxFills);
  Phantom phantom{grid, {}, large_vector<std::uint16_t>(grid.voxel_count())};
  // Voxels first hold the number of their shape, with 0 for the background.
  std::uint16_t label = 0;
  std::vector<std::size_t> held;
  for (const Shape& shape : shapes) {
    ++label;
    held.push_back(std::visit([&](const auto& solid) { return paint(phantom, solid, label); }, shape.solid));
  }
  const std::vector<std::size_t> counts = histogram(phantom.voxels, shapes.size() + 1);

  // Then those numbers are replaced by indices into a table of the distinct fills that are still in use.
  std::vector<std::uint16_t> fill_of_label(counts.size());
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] == 0) continue;
    const Fill fill = i == 0 ? background : shapes[i - 1].fill;
    const auto known = std::ranges::find(phantom.fills, fill);
    fill_of_label[i] = static_cast<std::uint16_t>(known - phantom.fills.begin());
    if (known == phantom.fills.end()) phantom.fills.push_back(fill);
  }
  for_each_stretch_in_parallel(phantom.voxels.size(), [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) phantom.voxels[i] = fill_of_label[phantom.voxels[i]];
  });
  return {std::move(phantom), std::move(held), {counts.begin() + 1, counts.end()}};
}

}  // namespace voxgray
