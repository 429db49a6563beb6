// The share of each voxel that a stack of contours covers: structure_from_contours of contours.hpp.
//
// This is a scanline method, on the strips of contour_strips.hpp. Within a strip the edges are straight, so
// the inside between two of them is a trapezoid, whose area is exactly its length along the strip's middle
// times the strip's height. The only approximation is how that area is divided among voxels, where a slanting
// edge passes from one to the next within a strip.
//
// An edge that leads into the structure covers everything to its right, and one that leads out uncovers it
// again. So each edge can be added by itself, and all the strips in which it stays within one voxel at once.
//
// The fractions are part of a stored run's fingerprint, so even their rounding must stay as it is for the
// contours of patients. Those take the way of sort_strips.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

#include "geometry/contour_strips.hpp"
#include "geometry/contours.hpp"

namespace voxgray {
namespace {

constexpr double kRounding = 1e-6;  // of a voxel, or of the structure if that is smaller

/// The columns and rows of the grid that a stack can cover.
struct Window {
  Window(const ContourStack& stack, const Grid& grid) {
    const Box box = bounding_box(stack);
    const Vec3d low = (box.min - grid.min_corner()) / grid.spacing,
                high = (box.max - grid.min_corner()) / grid.spacing;
    first_x = static_cast<int>(std::clamp<double>(low.x, 0, grid.size.x));
    first_y = static_cast<int>(std::clamp<double>(low.y, 0, grid.size.y));
    columns = std::max(0, static_cast<int>(std::clamp<double>(high.x + 1, 0, grid.size.x)) - first_x);
    rows = std::max(0, static_cast<int>(std::clamp<double>(high.y + 1, 0, grid.size.y)) - first_y);
  }

  int first_x, first_y, columns, rows;
};

/// The share of each voxel's area that one slab covers, seen along z.
class CoveredArea {
 public:
  explicit CoveredArea(const Window& window)
      : window_(window), rows_(static_cast<std::size_t>(window.rows)) {}

  /// Returns the slab's whole area in voxels, also beyond the grid.
  double add(const Strips& strips) {
    find_row_starts(strips);
    double area = 0, size_of_terms = 0;
    const std::size_t swept = sweep_strips(strips, [&](const EdgeStretch& stretch) {
      const double height = strips.borders[stretch.end] - strips.borders[stretch.first];
      const double x = stretch.edge->x_at(strips.middle(stretch.first, stretch.end)) - strips.edges[0].x0;
      area -= stretch.sign * height * x;
      size_of_terms += std::abs(height * x);
      add_stretch(strips, stretch);
    });
    if (area < kRounding * kRounding * size_of_terms) area = 0;  // the contours cancel each other

    sort_strips(strips, swept, [&](std::size_t strip, std::span<const EdgeInStrip> edges) {
      const double height = strips.borders[strip + 1] - strips.borders[strip];
      const bool in_window = strip >= row_starts_.front() && strip < row_starts_.back();
      for (std::size_t i = 1; i < edges.size(); i += 2) {
        area += height * (edges[i].x - edges[i - 1].x);
        if (!in_window) continue;
        add_step(rows_[row_of(strips, strip)], edges[i - 1].x, height);
        add_step(rows_[row_of(strips, strip)], edges[i].x, -height);
      }
    });
    return area;
  }

  /// Calls visit(column, row, share) for the covered voxels, counted within the window, and forgets them.
  template <class Visit>
  void take(Visit visit) {
    for (int y = 0; y < window_.rows; ++y) {
      Row& row = rows_[y];
      double covered = 0;
      for (int x = row.first; x < row.end; ++x) {
        covered += std::exchange(row.steps[x], 0);
        if (covered >= kRounding * kRounding && x < window_.columns) visit(x, y, covered);
      }
      row.first = INT32_MAX;
      row.end = 0;
    }
  }

 private:
  /// steps[x] is the covered share of voxel x, less that of the voxel before it.
  struct Row {
    std::vector<double> steps;
    int first = INT32_MAX, end = 0;  // of the steps that are in use
  };

  void find_row_starts(const Strips& strips) {
    row_starts_.clear();
    std::size_t strip = 0;
    for (int row = 0; row <= window_.rows; ++row) {
      while (strip < strips.size() && strips.borders[strip] < window_.first_y + row) ++strip;
      row_starts_.push_back(strip);
    }
  }

  [[nodiscard]] int row_of(const Strips& strips, std::size_t strip) const {
    return static_cast<int>(strips.borders[strip]) - window_.first_y;
  }

  void add_stretch(const Strips& strips, const EdgeStretch& stretch) {
    // The column that the edge is in along a strip's middle. Each side beyond the window counts as one.
    const auto column_in = [&](std::size_t strip) {
      const double x = stretch.edge->x_at(strips.middle(strip)) - window_.first_x;
      return static_cast<int>(std::clamp<double>(x + 1, 0, window_.columns + 1));
    };
    const std::size_t last_end = std::min(stretch.end, row_starts_.back());
    for (std::size_t first = std::max(stretch.first, row_starts_.front()); first < last_end;) {
      const int row = row_of(strips, first);
      const int column = column_in(first);
      std::size_t end = std::min(last_end, row_starts_[row + 1]);
      if (end - first > 1 && column_in(end - 1) != column) {
        // A bisection for the first strip in another column.
        std::size_t within = first;
        for (--end; end - within > 1;) {
          const std::size_t half_way = std::midpoint(within, end);
          (column_in(half_way) == column ? within : end) = half_way;
        }
      }
      add_step(rows_[row], stretch.edge->x_at(strips.middle(first, end)),
               stretch.sign * (strips.borders[end] - strips.borders[first]));
      first = end;
    }
  }

  void add_step(Row& row, double x, double height) const {
    x = std::clamp<double>(x - window_.first_x, 0, window_.columns);
    const int voxel = static_cast<int>(x);
    const double before = x - voxel;
    if (row.steps.empty()) row.steps.resize(static_cast<std::size_t>(window_.columns) + 2);
    row.steps[voxel] += height * (1 - before);
    row.steps[voxel + 1] += height * before;
    row.first = std::min(row.first, voxel);
    row.end = std::max(row.end, voxel + 2);
  }

  Window window_;
  std::vector<Row> rows_;
  std::vector<std::size_t> row_starts_;  // the first strip of each row, and the one after the last row
};

/// The sums of the slabs' shares, in the layers of voxels that further slabs may still reach.
class OpenLayers {
 public:
  OpenLayers(const Window& window, const Grid& grid)
      : window_(window), grid_(grid), layers_(static_cast<std::size_t>(grid.size.z)) {}

  /// `x` and `y` are counted within the window.
  void add(int x, int y, int z, float share) {
    if (layers_[z].empty()) layers_[z].resize(static_cast<std::size_t>(window_.rows));
    std::vector<float>& row = layers_[z][y];
    if (row.empty()) row.resize(static_cast<std::size_t>(window_.columns));
    row[x] += share;
  }

  /// Moves the voxels of the layers below `end` into the structure, but for fractions up to `least`.
  void settle(int end, double least, Structure& structure) {
    for (; settled_ < end; ++settled_) {
      const Layer layer = std::exchange(layers_[settled_], {});
      for (int y = 0; y < std::ssize(layer); ++y) {
        const std::size_t first = grid_.index({window_.first_x, window_.first_y + y, settled_});
        for (std::size_t x = 0; x < layer[y].size(); ++x) {
          const float fraction = layer[y][x];
          if (fraction <= least) continue;
          structure.voxels.push_back(static_cast<std::uint32_t>(first + x));
          structure.fractions.push_back(fraction > 1 - kRounding ? 1 : fraction);
        }
      }
    }
  }

 private:
  using Layer = std::vector<std::vector<float>>;  // its rows; each is empty until a slab reaches it

  Window window_;
  Grid grid_;
  std::vector<Layer> layers_;
  int settled_ = 0;
};

/// For each slab, the lowest layer of voxels that it or a later one can reach.
std::vector<int> lowest_layers(const ContourStack& stack, const Grid& grid) {
  const Box box = bounding_box(stack);
  const double lowest_tilt = std::min(stack.slope_x * box.min.x, stack.slope_x * box.max.x) +
                             std::min(stack.slope_y * box.min.y, stack.slope_y * box.max.y) -
                             std::abs(stack.slope_x) * grid.spacing.x -
                             std::abs(stack.slope_y) * grid.spacing.y;
  std::vector<int> layers(stack.slabs.size());
  double lowest = grid.size.z;
  for (std::size_t i = layers.size(); i-- > 0;) {
    const double bottom = stack.slabs[i].z - stack.slabs[i].below + lowest_tilt;
    lowest = std::min(lowest, (bottom - grid.min_corner().z) / grid.spacing.z - 1e-3);
    layers[i] = static_cast<int>(std::max(lowest, 0.0));
  }
  return layers;
}

}  // namespace

Structure structure_from_contours(std::string name, const ContourStack& stack, const Grid& grid) {
  Structure structure;
  structure.name = std::move(name);
  const Window window(stack, grid);
  const std::vector<int> lowest_layer = lowest_layers(stack, grid);
  CoveredArea area(window);
  OpenLayers layers(window, grid);
  double whole = 0;  // so far, in voxels

  for (std::size_t i = 0; i < stack.slabs.size(); ++i) {
    if (!stack.tilted() || whole >= 1)
      layers.settle(lowest_layer[i], kRounding * std::min(whole, 1.0), structure);
    const Slab& slab = stack.slabs[i];
    const double thickness = (slab.below + slab.above) / grid.spacing.z;
    whole += area.add(Strips(slab, grid)) * thickness;
    // A tilted slab is taken as level within each column of voxels.
    area.take([&](int x, int y, double covered) {
      const Vec3d centre = grid.centre({window.first_x + x, window.first_y + y, 0});
      const double plane = slab.z + stack.slope_x * centre.x + stack.slope_y * centre.y;
      const double start = (plane - slab.below - grid.min_corner().z) / grid.spacing.z;
      const double low = std::clamp<double>(start, 0, grid.size.z);
      const double high = std::clamp<double>(start + thickness, 0, grid.size.z);
      for (int z = static_cast<int>(low); z < high; ++z)
        layers.add(x, y, z,
                   static_cast<float>(covered * (std::min<double>(high, z + 1) - std::max<double>(low, z))));
    });
  }
  layers.settle(grid.size.z, kRounding * std::min(whole, 1.0), structure);
  structure.set_whole_volume(whole * grid.voxel_volume(), grid);
  structure.voxels.shrink_to_fit();
  structure.fractions.shrink_to_fit();
  return structure;
}

}  // namespace voxgray
