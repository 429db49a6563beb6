#include "analysis/gamma_cell.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "analysis/gamma.hpp"

namespace voxgray {
namespace {

using Triple = std::array<double, 3>;

/// A point fails only if its true gamma is above 1 less this. A pass needs no margin, since it was attained.
constexpr double kVerdictAccuracy = 1e-4;
/// A box with no half side above this counts as a point, however steep the dose.
constexpr double kSmallestBox = 1e-6;

struct Box {
  Triple low, high;
};

double squared(const Triple& x) {
  return x[0] * x[0] + x[1] * x[1] + x[2] * x[2];
}

/// A trilinear function, by its value and derivatives at one point. With (x, y, z) measured from that point,
///
///     f = value + slope · (x, y, z) + twist · (yz, xz, xy) + triple xyz
struct Trilinear {
  Triple point;
  double value;
  Triple slope;
  Triple twist;  // element i is the mixed derivative along the two other axes
  double triple;

  /// The same function, expanded about another point.
  [[nodiscard]] Trilinear at(const Triple& to) const {
    const double x = to[0] - point[0];
    const double y = to[1] - point[1];
    const double z = to[2] - point[2];
    const Triple moved{twist[0] + triple * x, twist[1] + triple * y, twist[2] + triple * z};
    const double along_x = slope[0] + moved[2] * y + twist[1] * z;
    return {to,
            value + along_x * x + (slope[1] + twist[0] * z) * y + slope[2] * z,
            {along_x, slope[1] + twist[2] * x + moved[0] * z, slope[2] + twist[1] * x + moved[0] * y},
            moved,
            triple};
  }
};

/// The cell's dose, expanded about its first corner. The derivatives are finite differences of the corners.
Trilinear interpolant(const GammaCell& cell) {
  Triple per{};  // 1 / the cell's side
  for (int i = 0; i < 3; ++i) per[i] = cell.high[i] > cell.low[i] ? 1 / (cell.high[i] - cell.low[i]) : 0;
  const auto& c = cell.corners;
  const double xy = c[3] - c[2] - c[1] + c[0];
  return {cell.low,
          c[0],
          {(c[1] - c[0]) * per[0], (c[2] - c[0]) * per[1], (c[4] - c[0]) * per[2]},
          {(c[6] - c[4] - c[2] + c[0]) * per[1] * per[2], (c[5] - c[4] - c[1] + c[0]) * per[0] * per[2],
           xy * per[0] * per[1]},
          (c[7] - c[6] - c[5] + c[4] - xy) * per[0] * per[1] * per[2]};
}

/// A lower bound on γ² in a box, and the place at which the bounding function has it.
struct Bound {
  Triple place;
  double gamma_squared;
};

/// A lower bound on γ² in a box: the minimum of |x|² + max(0, |plane(x)| - slack)², where `plane` is the
/// tangent plane of `dose`, and the dose is nowhere further from it than `slack`.
///
/// Let the plane be positive at the box's point nearest to the origin; else change its sign. At the minimum,
/// the gradient vanishes along each coordinate that is not held by a face of the box, which gives
///
///     x(t) = clamp(-t slope, box),   where t = plane(x(t)) - slack
///
/// Think of t as a time, and of x as moving down the slope. Coordinate i moves only from start[i] to stop[i].
/// Between such times the equation for t is linear, so the loop follows it from one to the next.
Bound plane_bound(const Trilinear& dose, const Box& box, double slack) {
  Triple x{};
  double plane = dose.value;
  for (int i = 0; i < 3; ++i) {
    x[i] = std::clamp(0.0, box.low[i], box.high[i]);
    plane += dose.slope[i] * (x[i] - dose.point[i]);
  }
  double excess = std::abs(plane) - slack;  // plane(x(t)) - slack - t, which falls to zero
  if (excess <= 0) return {x, squared(x)};

  Triple velocity{}, start{}, stop{};
  for (int i = 0; i < 3; ++i) {
    velocity[i] = plane > 0 ? -dose.slope[i] : dose.slope[i];
    if (velocity[i] == 0) continue;
    const double pace = 1 / velocity[i];
    start[i] = std::min(box.low[i] * pace, box.high[i] * pace);
    stop[i] = std::max(box.low[i] * pace, box.high[i] * pace);
  }
  double t = 0;
  while (true) {
    double rate = 1;  // at which the excess falls
    double next = std::numeric_limits<double>::infinity();
    for (int i = 0; i < 3; ++i) {
      if (t >= stop[i]) continue;
      if (t >= start[i]) rate += velocity[i] * velocity[i];
      next = std::min(next, t >= start[i] ? stop[i] : start[i]);
    }
    if (!(excess > rate * (next - t))) {
      t += excess / rate;
      break;
    }
    excess -= rate * (next - t);
    t = next;
  }
  for (int i = 0; i < 3; ++i) x[i] = std::clamp(t * velocity[i], box.low[i], box.high[i]);
  return {x, squared(x) + t * t};
}

/// The recursion of the branch and bound, with the best γ² so far and its bar.
class CellSearch {
 public:
  CellSearch(const GammaCell& cell, double best)
      : dose_(interpolant(cell)), best_(best), bar_(gamma_bar(best)) {}

  [[nodiscard]] double best() const { return best_; }

  void search(Box box) {
    Triple centre{}, half{};
    if (!clip(box)) return;
    for (int i = 0; i < 3; ++i) {
      centre[i] = (box.low[i] + box.high[i]) / 2;
      half[i] = (box.high[i] - box.low[i]) / 2;
    }
    // The most by which the dose leaves its tangent plane. It falls with the square of the box's size.
    const Trilinear dose = dose_.at(centre);
    const Triple bends{std::abs(dose.twist[0]) * half[1] * half[2],
                       std::abs(dose.twist[1]) * half[0] * half[2],
                       std::abs(dose.twist[2]) * half[0] * half[1]};
    const double slack = bends[0] + bends[1] + bends[2] + std::abs(dose.triple) * half[0] * half[1] * half[2];
    const Bound bound = plane_bound(dose, box, slack);
    if (!(bound.gamma_squared < bar_)) return;
    // The true gamma is likely to be low where the bound is least.
    const double there = dose.at(bound.place).value;
    offer(squared(bound.place) + there * there);
    if (!(bound.gamma_squared < bar_)) return;

    // Halve the longest side, and begin with the half that holds that place.
    const auto axis = std::ranges::max_element(half) - half.begin();
    if (half[axis] < kSmallestBox) return offer(bound.gamma_squared);
    Box lower = box;
    Box upper = box;
    lower.high[axis] = upper.low[axis] = centre[axis];
    const bool lower_first = bound.place[axis] <= centre[axis];
    search(lower_first ? lower : upper);
    if (bound.gamma_squared < bar_) search(lower_first ? upper : lower);
  }

 private:
  void offer(double gamma_squared) {
    if (!(gamma_squared < best_)) return;
    best_ = gamma_squared;
    bar_ = gamma_bar(best_);
  }

  /// Cuts off what is too far away to undercut the bar. False if nothing is left.
  bool clip(Box& box) const {
    Triple nearest{};
    for (int i = 0; i < 3; ++i) nearest[i] = std::clamp(0.0, box.low[i], box.high[i]);
    const double room = bar_ - squared(nearest);
    if (room <= 0) return false;
    for (int i = 0; i < 3; ++i) {
      const double reach = std::max(std::abs(nearest[i]), std::sqrt(room + nearest[i] * nearest[i]));
      box.low[i] = std::max(box.low[i], -reach);
      box.high[i] = std::min(box.high[i], reach);
    }
    return true;
  }

  Trilinear dose_;
  double best_, bar_;
};

}  // namespace

double least_gamma_squared(const GammaBox& box) {
  Triple middle{};
  for (int i = 0; i < 3; ++i) middle[i] = (box.low[i] + box.high[i]) / 2;
  return plane_bound({middle, box.value, box.slope, {}, 0}, {box.low, box.high}, box.slack).gamma_squared;
}

double gamma_bar(double best_squared) {
  const double best = std::sqrt(best_squared);
  double bar = std::max(0.0, best - kGammaAccuracy);
  if (best > 1) bar = std::max(bar, std::min(1.0, best - kVerdictAccuracy));
  return bar * bar;
}

void lower_gamma_in_cell(const GammaCell& cell, double& best_squared) {
  CellSearch search(cell, best_squared);
  search.search({cell.low, cell.high});
  best_squared = search.best();
}

}  // namespace voxgray
