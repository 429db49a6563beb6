#include "geometry/mask.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "core/assert.hpp"

namespace voxgray {
namespace {

/// An edge of the mask within this part of a voxel of an edge of the grid is moved onto it. Image headers
/// round their positions, which would otherwise leave slivers of the structure in the neighbouring voxels.
constexpr double kSnap = 1e-3;

struct CellShare {
  int source;    // voxel of the mask
  double share;  // of the grid's voxel
};

/// For each of the grid's voxels along an axis, the mask's voxels that overlap it.
std::vector<std::vector<CellShare>> overlaps(const Grid& mask, const Grid& grid, int axis) {
  const auto edge = [&](int i) {
    const double at =
        (mask.min_corner()[axis] + i * mask.spacing[axis] - grid.min_corner()[axis]) / grid.spacing[axis];
    return std::clamp<double>(std::abs(at - std::round(at)) < kSnap ? std::round(at) : at, 0,
                              grid.size[axis]);
  };
  std::vector<std::vector<CellShare>> result(grid.size[axis]);
  for (int source = 0; source < mask.size[axis]; ++source) {
    const double low = edge(source), high = edge(source + 1);
    for (int i = static_cast<int>(low); i < high; ++i)
      result[i].push_back({source, std::min<double>(high, i + 1) - std::max<double>(low, i)});
  }
  return result;
}

/// The grid's voxels along an axis that the mask overlaps at all.
std::vector<int> reached(const std::vector<std::vector<CellShare>>& overlaps) {
  std::vector<int> voxels;
  for (int i = 0; i < std::ssize(overlaps); ++i) {
    if (!overlaps[i].empty()) voxels.push_back(i);
  }
  return voxels;
}

}  // namespace

Structure structure_from_mask(std::string name, const Grid& mask_grid, std::span<const float> inside,
                              const Grid& grid) {
  VOXGRAY_ASSERT(inside.size() == mask_grid.voxel_count());
  Structure structure;
  structure.name = std::move(name);
  const auto along_x = overlaps(mask_grid, grid, 0), along_y = overlaps(mask_grid, grid, 1),
             along_z = overlaps(mask_grid, grid, 2);
  std::vector<double> row(mask_grid.size.x);  // the mask, averaged along y and z over one row of the grid
  const std::vector<int> columns = reached(along_x), rows = reached(along_y);
  for (const int z : reached(along_z)) {
    for (const int y : rows) {
      std::ranges::fill(row, 0);
      for (const CellShare& slice : along_z[z]) {
        for (const CellShare& line : along_y[y]) {
          const auto values = inside.subspan(mask_grid.index({0, line.source, slice.source}), row.size());
          for (std::size_t x = 0; x < row.size(); ++x) row[x] += slice.share * line.share * values[x];
        }
      }
      for (const int x : columns) {
        double sum = 0;
        for (const CellShare& column : along_x[x]) sum += column.share * row[column.source];
        const auto fraction = static_cast<float>(std::min(sum, 1.0));
        if (fraction == 0) continue;
        structure.voxels.push_back(static_cast<std::uint32_t>(grid.index({x, y, z})));
        structure.fractions.push_back(fraction);
      }
    }
  }
  structure.voxels.shrink_to_fit();
  structure.fractions.shrink_to_fit();
  structure.set_whole_volume(std::accumulate(inside.begin(), inside.end(), 0.0) * mask_grid.voxel_volume(),
                             grid);
  return structure;
}

}  // namespace voxgray
