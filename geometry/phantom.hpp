#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "geometry/grid.hpp"

namespace voxgray {

/// What a voxel holds.
struct Fill {
  int material = 0;    // index into the problem's materials
  double density = 0;  // g/cm³

  bool operator==(const Fill&) const = default;
};

struct Phantom {
  /// Limits that the engine's 32-bit voxel index, float positions and 16-bit voxel record set.
  static constexpr int kMaxSide = 4096;
  static constexpr std::size_t kMaxVoxels = 1'000'000'000;
  static constexpr std::size_t kMaxFills = 20'000;

  Grid grid;
  std::vector<Fill> fills;
  std::vector<std::uint16_t> voxels;  // index into fills

  [[nodiscard]] double density(std::size_t voxel) const { return fills[voxels[voxel]].density; }
  /// In kg: a mm³ at 1 g/cm³ weighs a milligram.
  [[nodiscard]] double mass(std::size_t voxel) const { return 1e-6 * density(voxel) * grid.voxel_volume(); }
};

}  // namespace voxgray
