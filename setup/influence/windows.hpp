#pragma once

#include <span>
#include <vector>

#include "engine/influence/beamlets.hpp"
#include "geometry/structure.hpp"

/// Cuts a field's plane into windows, and finds those that see a target. Lengths are in mm.
namespace voxgray {

/// The ascending edges of the windows along the field's two sides.
struct WindowGrid {
  std::vector<double> x, y;

  [[nodiscard]] std::size_t count() const { return (x.size() - 1) * (y.size() - 1); }
  /// With x running fastest.
  [[nodiscard]] Window window(std::size_t index) const;
};

/// For a side that is centred on the axis. The outermost windows end with it, so that all add up to it
/// exactly.
std::vector<double> centred_edges(double side, double width);

/// Whole windows that cover an opening, with their edges at multiples of the width, where leaves have theirs.
std::vector<double> covering_edges(double from, double to, double width);

/// For each window, whether the shadow of a voxel of the targets falls on it. A shadow is taken as the
/// smallest rectangle that holds it, widened all round by the margin.
std::vector<bool> windows_on_targets(const WindowGrid& windows, const FieldFrame& frame, const Grid& grid,
                                     std::span<const Structure* const> targets, double margin);

}  // namespace voxgray
