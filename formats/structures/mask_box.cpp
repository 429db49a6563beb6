#include "formats/structures/mask_box.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>

#include "formats/image/image_file.hpp"
#include "geometry/mask.hpp"
#include "geometry/resample.hpp"

namespace voxgray {
namespace {

/// A share of a voxel that counts as none. Headers round positions, which must not leave slivers of a
/// structure in the neighbouring voxels.
constexpr double kSliver = 1e-3;

Image upright_mask(MaskBox box, const std::string& name) {
  StoredImage image{{}, box.lattice.origin, {}, std::move(box.inside), {}};
  for (int i = 0; i < 3; ++i) {
    const LatticeAxis& axis = box.lattice.axes[i];
    image.size[i] = static_cast<int>(axis.size());
    image.steps[i] = axis.spacing * axis.direction;
  }
  return aligned_image(image, name);
}

/// The box, along the patient's axes, around one voxel of a mask.
Box bounds_of_voxel(const Lattice& lattice, std::size_t voxel) {
  Box bounds{lattice.origin, lattice.origin};
  for (const LatticeAxis& axis : lattice.axes) {
    const std::size_t cell = voxel % axis.size();
    voxel /= axis.size();
    const Vec3d from = axis.edges[cell] * axis.direction, to = axis.edges[cell + 1] * axis.direction;
    for (int i = 0; i < 3; ++i) {
      bounds.min[i] += std::min(from[i], to[i]);
      bounds.max[i] += std::max(from[i], to[i]);
    }
  }
  return bounds;
}

double volume_of_voxel(const Lattice& lattice, std::size_t voxel) {
  const auto& [a, b, c] = lattice.axes;
  const std::size_t row = voxel / a.size();
  return std::abs(dot(cross(a.direction, b.direction), c.direction)) * a.width(voxel % a.size()) *
         b.width(row % b.size()) * c.width(row / b.size());
}

/// Whether any voxel that the mask marks reaches past the grid. The box itself would not tell, since its
/// corners may do so where the structure does not.
bool reaches_beyond(const MaskBox& box, const Grid& grid) {
  const Vec3d low = grid.min_corner() - kSliver * grid.spacing;
  const Vec3d high = grid.max_corner() + kSliver * grid.spacing;
  for (std::size_t voxel = 0; voxel < box.inside.size(); ++voxel) {
    if (box.inside[voxel] == 0) continue;
    const Box bounds = bounds_of_voxel(box.lattice, voxel);
    for (int i = 0; i < 3; ++i) {
      if (bounds.min[i] < low[i] || bounds.max[i] > high[i]) return true;
    }
  }
  return false;
}

/// The voxels of a grid that a box touches.
struct Window {
  Grid grid;
  Index3 first;
};

Window window_on(const Grid& grid, const Box& bounds) {
  Window window{grid, {}};
  for (int axis = 0; axis < 3; ++axis) {
    const auto voxel_at = [&](double position) {
      const double index = std::floor((position - grid.min_corner()[axis]) / grid.spacing[axis]);
      return static_cast<int>(std::clamp<double>(index, 0, grid.size[axis] - 1));
    };
    window.first[axis] = voxel_at(bounds.min[axis]);
    window.grid.size[axis] = voxel_at(bounds.max[axis]) - window.first[axis] + 1;
    window.grid.origin[axis] += window.first[axis] * grid.spacing[axis];
  }
  return window;
}

}  // namespace

Structure structure_from_box(std::string name, MaskBox box, const Grid& grid) {
  Structure structure;
  structure.name = std::move(name);
  if (box.inside.empty()) return structure;
  const Lattice lattice = box.lattice;
  if (lattice.is_even() && lattice.is_upright()) {
    const Image image = upright_mask(std::move(box), structure.name);
    return structure_from_mask(structure.name, image.grid, image.values, grid);
  }

  // The share of a voxel is resampled as a density is, so the "mass" in g is the volume in cm³.
  const bool cut = reaches_beyond(box, grid);
  const Matter matter{std::move(box.inside), std::vector<std::uint8_t>(lattice.voxel_count())};
  const double whole = 1000 * lattice_mass(lattice, matter);
  const auto [window, first] = window_on(grid, lattice.bounds());
  const std::vector<float> shares = resample(lattice, matter, window, {0, 0}).density;
  const double least = kSliver * std::min(1.0, whole / grid.voxel_volume());
  for (int z = 0; z < window.size.z; ++z) {
    for (int y = 0; y < window.size.y; ++y) {
      for (int x = 0; x < window.size.x; ++x) {
        const float share = shares[window.index({x, y, z})];
        if (share <= least) continue;
        structure.voxels.push_back(static_cast<std::uint32_t>(grid.index(first + Index3{x, y, z})));
        structure.fractions.push_back(std::min(share, 1.0F));
      }
    }
  }
  structure.voxels.shrink_to_fit();
  structure.fractions.shrink_to_fit();
  if (cut) structure.set_whole_volume(whole, grid);
  return structure;
}

std::size_t estimate_voxels(const MaskBox& box, const Grid& grid) {
  if (box.inside.empty()) return 0;
  constexpr std::size_t kMostSamples = 1 << 14;
  const std::size_t count = box.inside.size(), samples = std::min(count, kMostSamples);
  const double stride = static_cast<double>(count) / static_cast<double>(samples);
  double volume = 0;
  for (std::size_t i = 0; i < samples; ++i) {
    // Multiples of the golden ratio vary the place within each stride, so that no pattern of rows is
    // followed.
    const double place = std::fmod(static_cast<double>(i) * std::numbers::phi, 1.0);
    const auto voxel =
        std::min(count - 1, static_cast<std::size_t>((static_cast<double>(i) + place) * stride));
    if (box.inside[voxel] == 0) continue;
    const Box bounds = bounds_of_voxel(box.lattice, voxel);
    double within_grid = volume_of_voxel(box.lattice, voxel);
    for (int axis = 0; axis < 3; ++axis) {
      const double shared = std::min(bounds.max[axis], grid.max_corner()[axis]) -
                            std::max(bounds.min[axis], grid.min_corner()[axis]);
      within_grid *= shared > 0 ? shared / (bounds.max[axis] - bounds.min[axis]) : 0;
    }
    volume += within_grid;
  }
  return std::min(grid.voxel_count(), static_cast<std::size_t>(volume * stride / grid.voxel_volume()));
}

std::size_t working_bytes(const MaskBox& box, const Grid& grid) {
  if (box.inside.empty()) return 0;
  if (box.lattice.is_even() && box.lattice.is_upright()) return sizeof(float) * box.inside.size();
  const std::size_t resampled = window_on(grid, box.lattice.bounds()).grid.voxel_count();
  return box.inside.size() + (sizeof(float) + 1) * resampled;  // each has a byte for a material
}

}  // namespace voxgray
