#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace voxgray {

/// An organ or a target on a grid. Structures may overlap.
struct Structure {
  static constexpr std::size_t kMaxCount = 1000;  // in one problem

  std::string name;
  std::vector<std::uint32_t> voxels;  // ascending indices of the grid
  std::vector<float> fractions;       // of each voxel's volume that lies inside; above 0 and at most 1
};

}  // namespace voxgray
