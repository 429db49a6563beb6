#include "analysis/gamma_search.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/gamma_cell.hpp"

namespace voxgray {
namespace {

constexpr double kCapSquared = kGammaCap * kGammaCap;
/// The search begins on the lowest level on which it reaches at most so many blocks far. From 1.5 to 5, the
/// time hardly changes.
constexpr double kBlocksInReach = 3;

/// The squared distance from a position to a block, along one axis.
double squared_gap(const BlockLevel::Axis& axis, std::size_t block, double position) {
  const double gap = std::max({0.0, axis.low[block] - position, position - axis.high[block]});
  return gap * gap;
}

/// Calls visit(block, squared distance) for the blocks along one axis, outwards in both directions, while
/// that distance is below `bar`. `spent` is the part of it that the other axes have given. `bar` is a
/// reference, because the visits lower it.
template <class Visit>
void walk_axis(const BlockLevel::Axis& axis, const GammaSearch::Coordinate& from, double spent,
               const double& bar, Visit visit) {
  const auto within_reach = [&](std::size_t block) {
    if (block >= axis.low.size()) return false;  // also below zero, where it wraps
    const double distance_squared = spent + squared_gap(axis, block, from.position);
    if (distance_squared >= bar) return false;
    visit(block, distance_squared);
    return true;
  };
  const std::size_t nearest = from.nearest >> axis.shift;
  bool up = within_reach(nearest);
  bool down = up;
  for (std::size_t step = 1; up || down; ++step) {
    down = down && within_reach(nearest - step);
    up = up && within_reach(nearest + step);
  }
}

}  // namespace

/// The search of one point, as far as it has come.
struct GammaSearch::Progress {
  Point point;
  double dose;
  double scale;               // 1 / the dose criterion
  double best = kCapSquared;  // the least γ² so far
  double bar = kCapSquared;   // what a region must be able to undercut to be worth searching
  std::optional<BlockIndex> best_cell{};

  /// A lower bound on γ² in a region at this distance, whose doses lie in this range.
  [[nodiscard]] double bound(double distance_squared, float lowest, float highest) const {
    const double gap = std::max({0.0, lowest - dose, dose - highest}) * scale;
    return distance_squared + gap * gap;
  }
};

GammaSearch::GammaSearch(const DoseMap& evaluated, const GammaSettings& settings)
    : evaluated_(&evaluated), distance_(settings.distance), interpolate_(settings.interpolate) {
  std::size_t stride = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    CellAxis& own = axes_[axis];
    for (std::size_t i = 0; i < evaluated.edges.size(axis); ++i)
      own.centres.push_back(evaluated.edges.middle(axis, i) / distance_);
    own.span = interpolate_ && own.centres.size() > 1 ? 1 : 0;
    own.stride = stride;
    for (std::size_t corner = 0; corner < 8; ++corner)
      corner_offsets_[corner] += (corner >> axis & 1U) * own.span * stride;
    stride *= own.centres.size();
  }
  levels_ = block_levels(axes_, evaluated.dose);
}

GammaSearch::Coordinate GammaSearch::locate(std::size_t axis, double millimetres) const {
  const std::vector<double>& edges = evaluated_->edges.axes[axis];
  const std::vector<double>& centres = axes_[axis].centres;
  const double beyond = millimetres - std::clamp(millimetres, edges.front(), edges.back());
  double position = millimetres / distance_;
  // The outermost values hold up to the grid's faces, as does a single bin's value across its width.
  if (interpolate_ || centres.size() == 1)
    position = std::clamp(position, centres.front(), centres.back()) + beyond / distance_;
  const auto last = centres.end() - static_cast<std::ptrdiff_t>(axes_[axis].span);
  auto nearest = std::upper_bound(centres.begin() + 1, last, position) - 1;
  if (!interpolate_ && nearest + 1 != last && nearest[1] - position < position - nearest[0]) ++nearest;
  return {position, static_cast<std::size_t>(nearest - centres.begin()), beyond != 0};
}

/// Calls visit(block, squared distance) for every block of the level that is nearer than the bar allows.
template <class Visit>
void GammaSearch::walk(const BlockLevel& level, const Progress& progress, Visit visit) {
  const Point& point = progress.point;
  walk_axis(level.axes[2], point[2], 0, progress.bar, [&](std::size_t z, double to_plane) {
    walk_axis(level.axes[1], point[1], to_plane, progress.bar, [&](std::size_t y, double to_row) {
      walk_axis(level.axes[0], point[0], to_row, progress.bar,
                [&](std::size_t x, double to_block) { visit(BlockIndex{x, y, z}, to_block); });
    });
  });
}

/// The corners of the nearest cell give a first value, which spares most of the search.
void GammaSearch::try_nearest_corners(Progress& progress) const {
  const Point& point = progress.point;
  std::size_t first = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) first += point[axis].nearest * axes_[axis].stride;
  for (std::size_t corner = 0; corner < (interpolate_ ? 8 : 1); ++corner) {
    double sum =
        std::pow((evaluated_->dose[first + corner_offsets_[corner]] - progress.dose) * progress.scale, 2);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::size_t centre = point[axis].nearest + (corner >> axis & 1U) * axes_[axis].span;
      sum += std::pow(axes_[axis].centres[centre] - point[axis].position, 2);
    }
    progress.best = std::min(progress.best, sum);
  }
  progress.bar = interpolate_ ? gamma_bar(progress.best) : progress.best;
}

inline void GammaSearch::try_cell(const BlockIndex& index, double distance_squared,
                                  Progress& progress) const {
  const float* values = &evaluated_->dose[index[0] + index[1] * axes_[1].stride + index[2] * axes_[2].stride];
  if (!interpolate_) {
    const double difference = (*values - progress.dose) * progress.scale;
    const double gamma_squared = distance_squared + difference * difference;
    if (gamma_squared >= progress.best) return;
    progress.best = progress.bar = gamma_squared;
    progress.best_cell = index;
    return;
  }
  // A trilinear dose lies between its lowest and its highest corner.
  float lowest = *values;
  float highest = *values;
  for (const std::size_t offset : corner_offsets_) {
    lowest = std::min(lowest, values[offset]);
    highest = std::max(highest, values[offset]);
  }
  if (progress.bound(distance_squared, lowest, highest) < progress.bar) search_cell(index, values, progress);
}

/// `values` points to the dose of the cell's first corner.
void GammaSearch::search_cell(const BlockIndex& index, const float* values, Progress& progress) const {
  GammaCell cell{};
  for (std::size_t corner = 0; corner < 8; ++corner)
    cell.corners[corner] = (values[corner_offsets_[corner]] - progress.dose) * progress.scale;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    cell.low[axis] = axes_[axis].centres[index[axis]] - progress.point[axis].position;
    cell.high[axis] = axes_[axis].centres[index[axis] + axes_[axis].span] - progress.point[axis].position;
  }
  const double before = progress.best;
  lower_gamma_in_cell(cell, progress.best);
  if (progress.best == before) return;
  progress.bar = gamma_bar(progress.best);
  progress.best_cell = index;
}

/// Tries the cell in which the last point found its minimum, moved along with the point. In a smooth dose
/// that gives nearly the final gamma, so that most blocks need not be opened.
void GammaSearch::follow(const Trail& trail, Progress& progress) const {
  if (!trail.best_cell_) return;
  BlockIndex index = *trail.best_cell_;
  double distance_squared = 0;
  for (std::size_t axis = 3; axis-- > 0;) {
    index[axis] += progress.point[axis].nearest - trail.nearest_cell_[axis];
    if (index[axis] >= axes_[axis].cells()) return;  // also below zero, where it wraps
    distance_squared += squared_gap(levels_[0].axes[axis], index[axis], progress.point[axis].position);
  }
  try_cell(index, distance_squared, progress);
}

/// Lets the block wait to be opened, unless one of its bounds rules it out.
void GammaSearch::try_block(std::size_t level, const BlockIndex& index, double distance_squared,
                            const Progress& progress, Trail& trail) const {
  const DoseBlock& block = levels_[level].at(index);
  const double by_range = progress.bound(distance_squared, block.lowest, block.highest);
  if (by_range >= progress.bar) return;

  GammaBox box{{}, {}, (block.value - progress.dose) * progress.scale, {}, block.slack * progress.scale};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    box.low[axis] = levels_[level].axes[axis].low[index[axis]] - progress.point[axis].position;
    box.high[axis] = levels_[level].axes[axis].high[index[axis]] - progress.point[axis].position;
    box.slope[axis] = block.slope[axis] * progress.scale;
  }
  const double bound = std::max(by_range, least_gamma_squared(box));
  if (bound < progress.bar) trail.waiting_.push_back({bound, level, index});
}

/// Tries the parts of a block, which are blocks of the level below or cells.
void GammaSearch::open_block(std::size_t level, const BlockIndex& index, Progress& progress,
                             Trail& trail) const {
  const auto for_each_part = [&](std::size_t axis, double spent, const auto& visit) {
    const BlockLevel::Axis& parts = levels_[level - 1].axes[axis];
    const unsigned doublings = levels_[level].axes[axis].shift - parts.shift;
    const std::size_t end = std::min((index[axis] + 1) << doublings, parts.low.size());
    for (std::size_t part = index[axis] << doublings; part < end; ++part) {
      const double distance_squared = spent + squared_gap(parts, part, progress.point[axis].position);
      if (distance_squared < progress.bar) visit(part, distance_squared);
    }
  };
  for_each_part(2, 0, [&](std::size_t z, double to_plane) {
    for_each_part(1, to_plane, [&](std::size_t y, double to_row) {
      for_each_part(0, to_row, [&](std::size_t x, double to_part) {
        if (level == 1) {
          try_cell({x, y, z}, to_part, progress);
        } else {
          try_block(level - 1, {x, y, z}, to_part, progress, trail);
        }
      });
    });
  });
}

/// Goes down from the blocks of this level, depth first, so that the bar falls early.
void GammaSearch::search_blocks(std::size_t level, Progress& progress, Trail& trail) const {
  std::vector<Trail::Waiting>& waiting = trail.waiting_;
  const auto sort_from = [&](std::ptrdiff_t first) {
    std::ranges::sort(waiting.begin() + first, waiting.end(), std::greater(), &Trail::Waiting::bound);
  };
  walk(levels_[level], progress, [&](const BlockIndex& index, double distance_squared) {
    try_block(level, index, distance_squared, progress, trail);
  });
  sort_from(0);
  while (!waiting.empty()) {
    const Trail::Waiting block = waiting.back();
    waiting.pop_back();
    if (block.bound >= progress.bar) continue;
    const std::ptrdiff_t others = std::ssize(waiting);
    open_block(block.level, block.index, progress, trail);
    sort_from(others);
  }
}

double GammaSearch::gamma(const Point& point, double dose, double criterion, Trail& trail) const {
  Progress progress{point, dose, 1 / criterion};
  try_nearest_corners(progress);
  if (levels_.size() > 1) follow(trail, progress);

  std::size_t level = 0;
  while (level + 1 < levels_.size() && std::pow(kBlocksInReach * levels_[level].side, 2) < progress.bar)
    ++level;
  if (level > 0) {
    search_blocks(level, progress, trail);
  } else {
    walk(levels_[0], progress, [&](const BlockIndex& index, double distance_squared) {
      try_cell(index, distance_squared, progress);
    });
  }
  trail.best_cell_ = progress.best_cell;
  trail.nearest_cell_ = {point[0].nearest, point[1].nearest, point[2].nearest};
  return std::sqrt(progress.best);
}

}  // namespace voxgray
