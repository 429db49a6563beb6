#include "geometry/solid_scene.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "core/constants.hpp"

namespace voxgray {
namespace {

/// Hulls and spheres around a body are larger than it by this, in mm, so that rounding hides no face.
constexpr double kHullMargin = 0.01;

/// Cells around a rod or more, with the centre of the first at the corner of their box.
Grid cells_around(std::span<const Rod> rods, double reach_in_sides) {
  // Judgements, which change only the speed: smaller cells have shorter lists, but end more flights.
  constexpr double kLeastSide = 4, kMostCells = 1 << 18;
  Vec3d low = rods.front().start, high = low;
  for (const Rod& rod : rods) {
    for (int i = 0; i < 3; ++i) {
      low[i] = std::min(low[i], std::min(rod.start[i], rod.end[i]) - rod.radius);
      high[i] = std::max(high[i], std::max(rod.start[i], rod.end[i]) + rod.radius);
    }
  }
  for (double side = kLeastSide;; side *= 2) {
    Grid cells{.size = {}, .spacing = {side, side, side}, .origin = {}};
    for (int i = 0; i < 3; ++i) {
      cells.size[i] = static_cast<int>(std::ceil((high[i] - low[i]) / side + 2 * reach_in_sides)) + 1;
      cells.origin[i] = low[i] - reach_in_sides * side + side / 2;
    }
    if (static_cast<double>(cells.voxel_count()) <= kMostCells) return cells;
  }
}

}  // namespace

double Rod::distance_from_axis(Vec3d point) const {
  const Vec3d along = end - start;
  const double length = dot(along, along);
  const double place = length > 0 ? std::clamp(dot(point - start, along) / length, 0.0, 1.0) : 0;
  return norm(point - (start + place * along));
}

SolidView view_of(const RevolvedSolid& solid, Fill fill) {
  const double middle = (solid.z[0] + solid.z[1]) / 2;
  const double slope = (solid.radii[1] - solid.radii[0]) / (solid.z[1] - solid.z[0]);
  const bool is_sphere = solid.shape == RevolvedSolid::Shape::kSphere;
  SolidView view{};
  view.middle = static_cast<float>(middle);
  view.half_length = static_cast<float>(solid.z[1] - middle);
  view.a = static_cast<float>(solid.squared_radius(middle));
  view.b =
      static_cast<float>(is_sphere ? 2 * (solid.centre - middle) : slope * (solid.radii[0] + solid.radii[1]));
  view.c = static_cast<float>(is_sphere ? -1 : square(slope));
  view.mass_per_mm = static_cast<float>(fill.density * kCmPerMm);
  view.material = fill.material;
  if (solid.sector) {
    const double from = kRadiansPerDegree * (*solid.sector)[0], to = kRadiansPerDegree * (*solid.sector)[1];
    view.is_sector = true;
    view.first_x = static_cast<float>(-std::sin(from));
    view.first_y = static_cast<float>(std::cos(from));
    view.second_x = static_cast<float>(std::sin(to));
    view.second_y = static_cast<float>(-std::cos(to));
  }
  return view;
}

std::size_t SolidScene::add_form(std::span<const RevolvedSolid> solids, std::span<const Fill> fills) {
  const Hull tight = hull_of(solids);
  const Hull hull{{tight.z[0] - kHullMargin, tight.z[1] + kHullMargin}, tight.radius + kHullMargin};
  forms_.push_back(
      {static_cast<std::uint32_t>(solids_.size()), static_cast<std::uint32_t>(solids.size()), hull});
  solids_.push_back(view_of({.z = hull.z, .radii = {hull.radius, hull.radius}}));
  for (const RevolvedSolid& solid : solids) solids_.push_back(view_of(solid, fills[solid.material]));
  return forms_.size() - 1;
}

std::uint32_t SolidScene::add_body(std::size_t form, const Pose& pose, bool stays) {
  const auto& [first_solid, solid_count, hull] = forms_[form];
  const auto [axis, first, second] = axes_along(pose.direction, pose.turn);
  const Rod rod{pose.position + hull.z[0] * axis, pose.position + hull.z[1] * axis, hull.radius};
  const auto number = static_cast<std::uint32_t>(bodies_.size());
  rods_.push_back(rod);
  bodies_.push_back(
      {.centre = vector_cast<float>(0.5 * (rod.start + rod.end) - corner_),
       .squared_radius = static_cast<float>(square((hull.z[1] - hull.z[0]) / 2) + square(hull.radius)),
       .origin = vector_cast<float>(pose.position - corner_),
       .first = vector_cast<float>(first),
       .second = vector_cast<float>(second),
       .axis = vector_cast<float>(axis),
       .hull = first_solid,
       .solid_count = solid_count});
  if (stays) staying_.push_back(number);
  return number;
}

void SolidScene::list_neighbours() {
  if (staying_.empty()) return;
  constexpr double kReachInSides = 2;
  std::vector<Rod> rods;
  for (const std::uint32_t body : staying_) rods.push_back(rods_[body]);
  const Grid cells = cells_around(rods, kReachInSides);
  const double side = cells.spacing.x, reach = kReachInSides * side;

  std::vector<std::vector<std::uint32_t>> lists(cells.voxel_count());
  for (const std::uint32_t body : std::views::reverse(staying_)) {
    for (const std::uint32_t cell : voxels_near(rods_[body], reach + norm(cells.spacing) / 2, cells))
      lists[cell].push_back(body);
  }
  first_neighbours_ = {0};
  for (const std::vector<std::uint32_t>& list : lists) {
    neighbours_.insert(neighbours_.end(), list.begin(), list.end());
    first_neighbours_.push_back(static_cast<std::uint32_t>(neighbours_.size()));
  }
  cells_.low = vector_cast<float>(cells.min_corner() - corner_);
  // The last cells are spare, so that a point on the box's far face has one.
  cells_.high = vector_cast<float>(cells.max_corner() - 0.5 * cells.spacing - corner_);
  cells_.inverse_side = static_cast<float>(1 / side);
  cells_.reach = static_cast<float>(reach);
  cells_.stride_y = static_cast<std::uint32_t>(cells.size.x);
  cells_.stride_z = static_cast<std::uint32_t>(cells.size.x * cells.size.y);
}

// The box around a long, slanted rod is mostly empty, so the rod is taken in pieces as long as they are wide.
std::vector<std::uint32_t> voxels_near(const Rod& rod, double margin, const Grid& grid) {
  const double radius = rod.radius + margin;
  const int pieces = 1 + static_cast<int>(norm(rod.end - rod.start) / (2 * radius));
  const Vec3d step = (1.0 / pieces) * (rod.end - rod.start);
  std::vector<std::uint32_t> voxels;
  for (int piece = 0; piece < pieces; ++piece) {
    const Vec3d start = rod.start + static_cast<double>(piece) * step, end = start + step;
    Index3 first, last;
    for (int i = 0; i < 3; ++i) {
      const auto place = [&](double at) {
        return std::clamp((at - grid.origin[i]) / grid.spacing[i], -1.0, static_cast<double>(grid.size[i]));
      };
      first[i] = std::max(static_cast<int>(std::ceil(place(std::min(start[i], end[i]) - radius))), 0);
      last[i] = std::min(static_cast<int>(std::floor(place(std::max(start[i], end[i]) + radius))),
                         grid.size[i] - 1);
    }
    for (Index3 cell = first; cell.z <= last.z; ++cell.z) {
      for (cell.y = first.y; cell.y <= last.y; ++cell.y) {
        for (cell.x = first.x; cell.x <= last.x; ++cell.x) {
          if (rod.distance_from_axis(grid.centre(cell)) <= radius)
            voxels.push_back(static_cast<std::uint32_t>(grid.index(cell)));
        }
      }
    }
  }
  std::ranges::sort(voxels);
  voxels.erase(std::ranges::unique(voxels).begin(), voxels.end());
  return voxels;
}

}  // namespace voxgray
