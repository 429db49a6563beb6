#pragma once

#include <cstddef>

#include "core/parallel.hpp"
#include "geometry/voxel_walk.hpp"

namespace voxgray {

/// Calls visit(index in the grid, index in the bordered grid) for the first voxel of each row along x. The
/// slices are shared among the threads.
template <class Visit>
void for_each_row_in_parallel(const Grid& grid, Visit visit) {
  const BorderedGrid bordered = BorderedGrid::around(grid);
  const Vector3<std::size_t> size = vector_cast<std::size_t>(grid.size);
  for_each_in_parallel(size.z, [&](std::size_t z) {
    for (std::size_t y = 0; y < size.y; ++y)
      visit(size.x * (y + size.y * z), bordered.first + bordered.stride_y * y + bordered.stride_z * z);
  });
}

}  // namespace voxgray
