// How many voxels a stack of contours will cover: estimate_voxels of contours.hpp.
//
// A few lines along x are laid through each slab, and the columns of voxels that the inside touches are
// counted on each. A layer of voxels is taken to have as many as the largest slab that reaches it.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "geometry/contours.hpp"

namespace voxgray {
namespace {

constexpr double kMostLines = 32;  // through one slab

/// The columns that the stretches between pairs of crossings touch.
double touched_columns(std::vector<double>& crossings, int columns) {
  std::ranges::sort(crossings);
  double count = 0, counted_up_to = 0;
  for (std::size_t i = 1; i < crossings.size(); i += 2) {
    const double first = std::max(counted_up_to, std::floor(crossings[i - 1]));
    const double end = std::min<double>(columns, std::ceil(crossings[i]));
    if (end <= first || crossings[i] == crossings[i - 1]) continue;
    count += end - first;
    counted_up_to = end;
  }
  return count;
}

/// The voxels of one layer that the slab would cover. Lengths are in voxels, from the grid's corner.
double voxels_in_plane(const Slab& slab, const Grid& grid) {
  const Vec3d corner = grid.min_corner();
  const auto in_voxels = [&](Vec3d point) { return (point - corner) / grid.spacing; };
  double low = HUGE_VAL, high = -HUGE_VAL;
  for (const Contour& contour : slab.contours) {
    const auto [lowest, highest] = std::ranges::minmax(contour, {}, [](Vec3d point) { return point.y; });
    low = std::min(low, std::max(in_voxels(lowest).y, 0.0));
    high = std::max(high, std::min<double>(in_voxels(highest).y, grid.size.y));
  }
  if (low >= high) return 0;
  const double rows = std::ceil(high) - std::floor(low), lines = std::min(rows, kMostLines);
  const double line_spacing = (high - low) / lines;

  std::vector<std::vector<double>> crossings(static_cast<std::size_t>(lines));
  for (const Contour& contour : slab.contours) {
    // With y in units of the lines' spacing, line i lies at y = i.
    const auto among_lines = [&](Vec3d point) {
      point = in_voxels(point);
      point.y = (point.y - low) / line_spacing - 0.5;
      return point;
    };
    Vec3d a = among_lines(contour.back());
    for (const Vec3d& point : contour) {
      const Vec3d b = among_lines(point);
      const double end = std::min(std::max(a.y, b.y), lines);
      for (auto line = static_cast<int>(std::clamp(std::ceil(std::min(a.y, b.y)), 0.0, lines)); line < end;
           ++line)
        crossings[line].push_back(a.x + (b.x - a.x) * (line - a.y) / (b.y - a.y));
      a = b;
    }
  }
  double columns = 0;
  for (std::vector<double>& on_line : crossings) columns += touched_columns(on_line, grid.size.x);
  return columns / lines * rows;
}

}  // namespace

std::size_t estimate_voxels(const ContourStack& stack, const Grid& grid) {
  // A tilted stack is taken as level, at the height of its planes in the middle of its part of the grid.
  const Box box = bounding_box(stack);
  const auto middle = [&](int axis) {
    return (std::max(box.min[axis], grid.min_corner()[axis]) +
            std::min(box.max[axis], grid.max_corner()[axis])) /
           2;
  };
  std::vector<double> layers(static_cast<std::size_t>(grid.size.z));
  for (const Slab& slab : stack.slabs) {
    const double plane = slab.z + stack.slope_x * middle(0) + stack.slope_y * middle(1) - grid.min_corner().z;
    const double low = std::clamp<double>((plane - slab.below) / grid.spacing.z, 0, grid.size.z);
    const double high = std::clamp<double>((plane + slab.above) / grid.spacing.z, 0, grid.size.z);
    if (low >= high) continue;
    const double voxels = voxels_in_plane(slab, grid);
    for (int z = static_cast<int>(low); z < high; ++z) layers[z] = std::max(layers[z], voxels);
  }
  return static_cast<std::size_t>(std::accumulate(layers.begin(), layers.end(), 0.0));
}

}  // namespace voxgray
