#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/vec3.hpp"
#include "geometry/lattice.hpp"

namespace voxgray {

/// Where one DICOM image lies.
struct Slice {
  std::string file;
  std::string uid;
  Vec3d position;                     // of the first pixel's centre
  std::array<Vec3d, 2> directions;    // along a row, then down a column
  std::array<double, 2> spacing{};    // in the same order
  std::array<std::size_t, 2> size{};  // likewise
  std::optional<double> thickness;
  std::optional<double> number;  // InstanceNumber
};

/// Sorts the slices by position, drops copies of a file, and returns the voxels that they make: each reaches
/// half way to the next slice. Throws InputError unless they are one volume from which none is missing.
Lattice stack_slices(std::vector<Slice>& slices);

}  // namespace voxgray
