#include "setup/patient/painted_phantom.hpp"

#include <fmt/format.h>

#include <utility>

#include "engine/memory.hpp"
#include "geometry/shape_fit.hpp"

namespace voxgray {
namespace {

/// With structures. A run takes more, and checks that itself.
constexpr std::size_t kBytesToSetUpAVoxel = 8;

std::string misfit_text(const Misfit& misfit) {
  if (misfit.volume == 0 && misfit.painted == 0) {
    return misfit.covered
               ? "paints no voxel, because later shapes cover it; put it after them"
               : "paints no voxel, because it lies outside the phantom; move it, or enlarge the phantom";
  }
  return fmt::format(
      "has {:.4g} mm3{}, but {}; use finer voxels, or put its faces on voxel walls and scale its "
      "density to keep its mass",
      misfit.volume, misfit.covered ? " that later shapes leave" : "",
      misfit.painted == 0 ? "paints no voxel" : fmt::format("paints {:.4g} mm3", misfit.painted));
}

}  // namespace

PaintedDraft draft_phantom(const PaintedPhantom& asked, MaterialList& materials, Warnings& warnings) {
  require_memory(kBytesToSetUpAVoxel * asked.grid.voxel_count(), asked.where + ".size");
  const Fill background = materials.fill(asked.background);
  PaintedPhantom resolved{asked.grid, materials.resolved(background), {}, asked.where, asked.ctdi};
  std::vector<Shape> shapes;
  for (const ShapeCase& shape : asked.shapes) {
    shapes.push_back({shape.solid, materials.fill(shape.fill)});
    resolved.shapes.push_back({shape.solid, materials.resolved(shapes.back().fill)});
  }

  Painting painting = paint_phantom(asked.grid, background, shapes);
  for (const Misfit& misfit : find_misfits(shapes, painting)) {
    warnings.doubt("coarse_shape",
                   fmt::format("{}.shapes[{}] {}", asked.where, misfit.shape, misfit_text(misfit)));
  }
  Draft draft;
  draft.grid = asked.grid;
  draft.painted = std::move(painting.phantom);
  return {std::move(draft), std::move(resolved)};
}

}  // namespace voxgray
