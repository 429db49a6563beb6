#include <fmt/format.h>

#include <variant>

#include "geometry/limits.hpp"
#include "input/language/values.hpp"
#include "input/patient/patient_json.hpp"
#include "setup/case/names.hpp"

namespace voxgray {
namespace {

constexpr std::size_t kMaxShapes = 10'000;
constexpr std::size_t kMaxPaintingCost = 10'000'000'000;  // about a minute
static_assert(kMaxShapes < Phantom::kMaxFills);

Grid read_grid(const JsonNode& node) {
  Grid grid;
  int axis = 0;
  for (const JsonNode& side : node["size"].items(3, 3, "numbers of voxels (x, y, z)")) {
    grid.size[axis++] = static_cast<int>(side.whole_number(1, Phantom::kMaxSide));
  }
  if (grid.voxel_count() > Phantom::kMaxVoxels) {
    node["size"].fail(
        fmt::format("at most {} voxels in all, not {}", Phantom::kMaxVoxels, grid.voxel_count()));
  }
  grid.spacing = node["spacing_mm"].vector(kSpacingRange);
  grid.origin = node["origin_mm"].vector(kCoordinateRange);
  return grid;
}

Box read_box(const JsonNode& node) {
  node.allow_keys({"type", "min_mm", "max_mm", "material", "density_g_cm3"});
  return read_corners(node);
}

Sphere read_sphere(const JsonNode& node) {
  node.allow_keys({"type", "centre_mm", "radius_mm", "material", "density_g_cm3"});
  return {node["centre_mm"].vector(kCoordinateRange), node["radius_mm"].number(kLengthRange)};
}

Cylinder read_cylinder(const JsonNode& node) {
  node.allow_keys({"type", "start_mm", "end_mm", "radius_mm", "material", "density_g_cm3"});
  const Cylinder cylinder{node["start_mm"].vector(kCoordinateRange), node["end_mm"].vector(kCoordinateRange),
                          node["radius_mm"].number(kLengthRange)};
  if (norm(cylinder.end - cylinder.start) < kLengthRange.min)
    node["end_mm"].fail("another point than start_mm");
  return cylinder;
}

Solid read_solid(const JsonNode& node) {
  const std::string_view type = kShapeTypeNames.at(node["type"].choice(kShapeTypeNames));
  if (type == "box") return read_box(node);
  if (type == "sphere") return read_sphere(node);
  return read_cylinder(node);
}

/// The cylinder lies along z, with its middle at the origin. The voxels' walls fit its ends and its rods'.
PaintedPhantom read_ctdi_phantom(const JsonNode& node) {
  node.allow_keys({"ctdi"});
  const auto kind = static_cast<CtdiPhantom>(node["ctdi"].choice(kCtdiPhantomNames));
  const double radius = ctdi::radius(kind), end = ctdi::kLength / 2;
  const Vec3d spacing{1, 1, 5};
  const Vec3d half{radius, radius, end};
  const Grid grid{vector_cast<int>(2.0 * half / spacing), spacing, 0.5 * spacing - half};
  const auto fill_of = [&](const char* material) { return FillCase{Name{material, quote(node["ctdi"])}}; };
  return {grid,
          fill_of("air"),
          {{Cylinder{{0, 0, -end}, {0, 0, end}, radius}, fill_of("pmma")}},
          node.where(),
          kind};
}

Json solid_json(const Box& box) {
  return {{"type", "box"}, {"min_mm", list(box.min)}, {"max_mm", list(box.max)}};
}

Json solid_json(const Sphere& sphere) {
  return {{"type", "sphere"}, {"centre_mm", list(sphere.centre)}, {"radius_mm", sphere.radius}};
}

Json solid_json(const Cylinder& cylinder) {
  return {{"type", "cylinder"},
          {"start_mm", list(cylinder.start)},
          {"end_mm", list(cylinder.end)},
          {"radius_mm", cylinder.radius}};
}

}  // namespace

PaintedPhantom read_painted_phantom(const JsonNode& node) {
  if (node["ctdi"].present()) return read_ctdi_phantom(node);
  // The images are absent here, but are what a misspelt key may have meant.
  node.allow_keys({"size", "spacing_mm", "origin_mm", "material", "density_g_cm3", "shapes", "ct", "labels",
                   "densities_g_cm3", "ctdi"});
  PaintedPhantom phantom{read_grid(node), read_fill(node), {}, node.where()};
  if (!node["shapes"].present()) return phantom;

  std::size_t cost = 0;
  for (const JsonNode& shape : node["shapes"].items(0, kMaxShapes, "shapes")) {
    phantom.shapes.push_back({read_solid(shape), read_fill(shape)});
    cost += painting_cost(phantom.grid, phantom.shapes.back().solid);
  }
  if (cost > kMaxPaintingCost) {
    node["shapes"].fail(fmt::format("shapes whose bounding boxes hold at most {} voxels in all, not {}",
                                    kMaxPaintingCost, cost));
  }
  return phantom;
}

Json phantom_json(const PaintedPhantom& phantom) {
  if (phantom.ctdi) return {{"ctdi", name_of(kCtdiPhantomNames, *phantom.ctdi)}};
  const Grid& grid = phantom.grid;
  Json json{{"size", list(grid.size)}, {"spacing_mm", list(grid.spacing)}, {"origin_mm", list(grid.origin)}};
  add_fill(json, phantom.background);
  Json& shapes = json["shapes"] = Json::array();
  for (const ShapeCase& shape : phantom.shapes) {
    shapes.push_back(std::visit([](const auto& solid) { return solid_json(solid); }, shape.solid));
    add_fill(shapes.back(), shape.fill);
  }
  return json;
}

}  // namespace voxgray
