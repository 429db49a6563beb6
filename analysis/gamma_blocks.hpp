#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

/// Summaries of an evaluated dose over ever larger blocks of its cells, with which the gamma search rules out
/// many cells at once. Lengths are in units of the distance criterion.
namespace voxgray {

/// The indices of a cell, or of a block, along x, y and z.
using BlockIndex = std::array<std::size_t, 3>;

/// The cells of a dose along one axis. Cell i spans the centres i and i + span; with a span of 0 it is a
/// centre alone.
struct CellAxis {
  std::vector<double> centres;  // of the bins
  std::size_t span = 0;
  std::size_t stride = 0;  // from one bin to the next, in the dose's values

  [[nodiscard]] std::size_t cells() const { return centres.size() - span; }
};

/// Two bounds on the dose everywhere in a block. The range is quick to test. The plane is the tighter bound
/// in a gradient: without noise, its slack falls with the square of the block's size.
struct DoseBlock {
  float lowest, highest;
  float value;  // of the plane, in the middle of the block
  std::array<float, 3> slope;
  float slack;  // the most by which the dose leaves the plane
};

/// A division of all cells into blocks.
struct BlockLevel {
  struct Axis {
    unsigned shift = 0;             // cell i lies in block i >> shift
    std::vector<double> low, high;  // the extent of each block
  };
  std::array<Axis, 3> axes;
  double side = 0;                // of a typical block, along the axis where it is shortest
  std::vector<DoseBlock> blocks;  // with x running fastest; none on level 0

  [[nodiscard]] const DoseBlock& at(const BlockIndex& index) const {
    return blocks[index[0] + axes[0].low.size() * (index[1] + axes[1].low.size() * index[2])];
  }
};

/// The blocks of level 0 are the single cells. Each further level joins blocks of the one before along their
/// short axes, until few of them are within the search's reach. A coarse grid thus has only level 0.
std::vector<BlockLevel> block_levels(const std::array<CellAxis, 3>& axes, std::span<const float> dose);

}  // namespace voxgray
