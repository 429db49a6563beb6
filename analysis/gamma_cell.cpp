#include "analysis/gamma_cell.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "analysis/gamma.hpp"

namespace voxgray {
namespace {

using Triple = std::array<double, 3>;

/// A failure is certain to this accuracy; a pass always is.
constexpr double kVerdictAccuracy = 1e-4;
/// A box with no half side above this counts as a point, however steep the dose.
constexpr double kSmallestBox = 1e-6;

struct Box {
  Triple low, high;
};

double squared(const Triple& x) {
  return x[0] * x[0] + x[1] * x[1] + x[2] * x[2];
}

/// A trilinear function by its derivatives at one point.
struct Trilinear {
  Triple point;
  double value;
  Triple slope;
  Triple twist;  // element i is the mixed derivative along the two other axes
  double triple;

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

Trilinear interpolant(const GammaCell& cell) {
  Triple per{};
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

struct Bound {
  Triple place;
  double gamma_squared;
};

/// The minimum over a box of |x|² + max(0, |plane(x)| - slack)², for the tangent plane of `dose`. With the
/// plane positive at the box's nearest point, it lies at clamp(-t slope), where t equals plane - slack. That
/// equation is linear in t between the values at which a coordinate leaves or meets a face.
Bound plane_bound(const Trilinear& dose, const Box& box, double slack) {
  Triple x{};
  double plane = dose.value;
  for (int i = 0; i < 3; ++i) {
    x[i] = std::clamp(0.0, box.low[i], box.high[i]);
    plane += dose.slope[i] * (x[i] - dose.point[i]);
  }
  double excess = std::abs(plane) - slack;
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
    double rate = 1;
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
    const double there = dose.at(bound.place).value;
    offer(squared(bound.place) + there * there);
    if (!(bound.gamma_squared < bar_)) return;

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
