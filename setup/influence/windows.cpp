#include "setup/influence/windows.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace voxgray {
namespace {

/// A shadow or an opening that reaches no further into a window only touches it.
constexpr double kRounding = 1e-6;

/// Nothing if the whole voxel lies behind the source.
std::optional<Window> shadow_of_voxel(const FieldFrame& frame, const Grid& grid, std::size_t voxel) {
  std::optional<Window> shadow;
  const Vec3d centre = grid.centre(grid.cell(voxel)) - frame.position;
  for (int corner = 0; corner < 8; ++corner) {
    const Vec3d side{corner % 2 - 0.5, (corner >> 1) % 2 - 0.5, (corner >> 2) - 0.5};
    const Vec3d place = centre + side * grid.spacing;
    const double depth = dot(place, frame.axes.axis);
    if (depth <= 0) continue;
    const double scale = frame.distance ? *frame.distance / depth : 1;
    const double x = scale * dot(place, frame.axes.first), y = scale * dot(place, frame.axes.second);
    const Window so_far = shadow.value_or(Window{x, x, y, y});
    shadow = {std::min(so_far.x1, x), std::max(so_far.x2, x), std::min(so_far.y1, y), std::max(so_far.y2, y)};
  }
  return shadow;
}

/// The first of the windows along one side that a stretch overlaps, and the one after the last.
std::pair<std::size_t, std::size_t> overlapped(const std::vector<double>& edges, double from, double to) {
  // A fan has one window of no width, and a stretch that ends on it must count.
  const double slack = edges.front() == edges.back() ? -kRounding : kRounding;
  const auto first = std::lower_bound(edges.begin() + 1, edges.end(), from + slack) - edges.begin() - 1;
  const auto end = std::upper_bound(edges.begin(), edges.end() - 1, to - slack) - edges.begin();
  return {first, std::max(first, end)};
}

}  // namespace

Window WindowGrid::window(std::size_t index) const {
  const std::size_t column = index % (x.size() - 1), row = index / (x.size() - 1);
  return {x[column], x[column + 1], y[row], y[row + 1]};
}

std::vector<double> centred_edges(double side, double width) {
  const int count = std::max(1, static_cast<int>(std::ceil((side - kRounding) / width)));
  std::vector<double> edges{-side / 2};
  for (int i = 1; i < count; ++i) edges.push_back((i - count / 2.0) * width);
  edges.push_back(side / 2);
  return edges;
}

std::vector<double> covering_edges(double from, double to, double width) {
  const auto first = static_cast<int>(std::floor((from + kRounding) / width));
  const int last = std::max(first + 1, static_cast<int>(std::ceil((to - kRounding) / width)));
  std::vector<double> edges;
  for (int i = first; i <= last; ++i) edges.push_back(i * width);
  return edges;
}

std::vector<bool> windows_on_targets(const WindowGrid& windows, const FieldFrame& frame, const Grid& grid,
                                     std::span<const Structure* const> targets, double margin) {
  const std::size_t width = windows.x.size() - 1;
  std::vector<bool> seen(windows.count());
  for (const Structure* target : targets) {
    for (const std::uint32_t voxel : target->voxels) {
      const std::optional<Window> shadow = shadow_of_voxel(frame, grid, voxel);
      if (!shadow) continue;
      const auto [first_x, end_x] = overlapped(windows.x, shadow->x1 - margin, shadow->x2 + margin);
      const auto [first_y, end_y] = overlapped(windows.y, shadow->y1 - margin, shadow->y2 + margin);
      for (std::size_t y = first_y; y < end_y; ++y)
        std::fill_n(seen.begin() + static_cast<std::ptrdiff_t>(y * width + first_x), end_x - first_x, true);
    }
  }
  return seen;
}

}  // namespace voxgray
