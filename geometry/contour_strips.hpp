#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "geometry/contours.hpp"

/// Tells on which side of each of a slab's edges its inside lies, for contour_voxels.cpp. Lengths are in
/// voxels, from the grid's corner.
///
/// The slab is cut into strips that run along x, with a border at the y of every vertex and several in each
/// row of voxels. Along the middle of a strip, the edges are crossed in ascending x. The first, third,
/// fifth... lead into the structure, and the others out of it.
///
/// There are two ways through the strips. Sorting the edges of each is the quicker for an ordinary contour.
/// But a jagged one has as many strips as points, and a part of all its edges in each, so that would take the
/// square of its size. A sweep then follows only the changes from strip to strip.
namespace voxgray {

/// An edge of a contour, with y0 < y1. Those along x are left out, since no strip's middle crosses them.
struct StripEdge {
  double x0, y0, x1, y1;
  std::size_t first, end;  // it crosses the strips from `first` to before `end`

  [[nodiscard]] double x_at(double y) const { return x0 + (x1 - x0) * (y - y0) / (y1 - y0); }
};

struct Strips {
  static constexpr int kPerRow = 8;  // at least

  Strips(const Slab& slab, const Grid& grid);

  [[nodiscard]] std::size_t size() const { return borders.empty() ? 0 : borders.size() - 1; }
  /// The y half way up the strips from `first` to before `end`.
  [[nodiscard]] double middle(std::size_t first, std::size_t end) const {
    return borders[first] + (borders[end] - borders[first]) / 2;
  }
  [[nodiscard]] double middle(std::size_t strip) const { return middle(strip, strip + 1); }

  std::vector<StripEdge> edges;  // by ascending y0
  std::vector<double> borders;   // ascending; strip i lies between the borders i and i + 1
};

/// A stretch of an edge along which the inside stays on one side. That is the whole edge, unless others cross
/// it.
struct EdgeStretch {
  const StripEdge* edge;
  std::size_t first, end;  // strips
  int sign;                // 1 if the edge leads into the structure, and -1 if out of it
};

/// Visits the stretches of the edges, in no useful order, in a time that grows with the number of edges and
/// of their crossings. Returns the first strip that it has left to sort_strips because sorting is quicker: 0
/// for an ordinary contour, and an early one for a scribble, whose edges cross all the time.
std::size_t sweep_strips(const Strips& strips, const std::function<void(const EdgeStretch&)>& visit);

/// Where an edge crosses the middle of a strip.
struct EdgeInStrip {
  double x;
  const StripEdge* edge;
};

/// Calls visit(strip, its edges by ascending x) for each strip from `first` on.
void sort_strips(const Strips& strips, std::size_t first,
                 const std::function<void(std::size_t, std::span<const EdgeInStrip>)>& visit);

}  // namespace voxgray
