#include "geometry/contour_strips.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <queue>
#include <utility>

#include "geometry/contour_edge_order.hpp"

namespace voxgray {
namespace {

constexpr std::uint32_t kNone = EdgeOrder::kNone;
/// An edge, and a crossing of two, each cost the sweep about as much time as it takes to sort a strip with
/// this many edges.
constexpr std::size_t kCostOfEdge = 128, kCostOfCrossing = 128;

/// Goes up through the strips, and keeps the order of their edges by changing only what must change: an edge
/// begins, an edge ends, or two neighbours cross. This is the sweep line of Bentley and Ottmann, except that
/// a crossing takes effect at the next strip's middle, so that its exact place is never needed.
class Sweep {
 public:
  Sweep(const Strips& strips, const std::function<void(const EdgeStretch&)>& visit)
      : strips_(&strips), edges_(strips.edges), visit_(&visit), order_(edges_.size()), open_(edges_.size()) {}

  /// Gives up after so many crossings. Returns the first strip that it has not done.
  std::size_t run(std::size_t most_crossings) {
    std::vector<std::uint32_t> by_end(edges_.size());
    std::iota(by_end.begin(), by_end.end(), 0);
    std::ranges::sort(by_end, {}, [&](std::uint32_t edge) { return edges_[edge].end; });
    auto ending = by_end.begin();
    for (std::uint32_t beginning = 0;; ++strip_) {
      for (; ending != by_end.end() && edges_[*ending].end == strip_; ++ending) end(*ending);
      if (strip_ == strips_->size()) return strip_;
      while (!crossings_.empty() && crossings_.top().strip == strip_) {
        if (!cross() || most_crossings-- > 0) continue;
        for (std::uint32_t edge = 0; edge < beginning; ++edge) set_sign(edge, 0);
        return strip_;
      }
      for (; beginning < edges_.size() && edges_[beginning].first == strip_; ++beginning) begin(beginning);
      update_signs();
    }
  }

 private:
  struct Crossing {
    std::size_t strip;          // the first in which the edges are the other way round
    std::uint32_t left, right;  // until then

    bool operator>(const Crossing& other) const { return strip > other.strip; }
  };

  /// The stretch of an edge that has not ended yet.
  struct OpenStretch {
    std::size_t first = 0;
    int sign = 0;
  };

  /// Ends the edge's stretch, and begins one with this sign unless that is 0. False if it has the sign
  /// already.
  bool set_sign(std::uint32_t edge, int sign) {
    OpenStretch& open = open_[edge];
    if (open.sign == sign) return false;
    if (open.sign != 0) (*visit_)({&edges_[edge], open.first, strip_, open.sign});
    open = {strip_, sign};
    return true;
  }

  void begin(std::uint32_t edge) {
    const double y = strips_->middle(strip_), x = edges_[edge].x_at(y);
    order_.insert(edge, [&](std::uint32_t other) { return x < edges_[other].x_at(y); });
    meet(order_.previous(edge), edge, strip_ + 1);
    meet(edge, order_.next(edge), strip_ + 1);
  }

  void end(std::uint32_t edge) {
    const std::uint32_t left = order_.previous(edge), right = order_.next(edge);
    order_.erase(edge);
    set_sign(edge, 0);
    meet(left, right, strip_);
  }

  /// Takes the next crossing. False if its edges are no longer neighbours, so that it has lapsed.
  bool cross() {
    const Crossing crossing = crossings_.top();
    crossings_.pop();
    if (order_.next(crossing.left) != crossing.right) return false;
    order_.swap_with_next(crossing.left);
    meet(order_.previous(crossing.right), crossing.right, strip_);
    meet(crossing.right, crossing.left, strip_);
    meet(crossing.left, order_.next(crossing.left), strip_);
    return true;
  }

  /// Notes that two edges have become neighbours, and the first strip from `from` on in which they are the
  /// other way round, if there is one.
  void meet(std::uint32_t left, std::uint32_t right, std::size_t from) {
    if (right == kNone) return;
    with_new_neighbour_.push_back(right);
    if (left == kNone) return;
    const std::size_t end = std::min(edges_[left].end, edges_[right].end);
    if (from >= end) return;
    const auto in_order = [&](std::size_t strip) {
      return edges_[left].x_at(strips_->middle(strip)) <= edges_[right].x_at(strips_->middle(strip));
    };
    std::size_t crossed = from;
    if (in_order(from)) {
      // Straight edges cross at most once, so a bisection finds where.
      crossed = end - 1;
      if (in_order(crossed)) return;
      while (crossed - from > 1) {
        const std::size_t half_way = std::midpoint(from, crossed);
        (in_order(half_way) ? from : crossed) = half_way;
      }
    }
    crossings_.push({crossed, left, right});
  }

  /// Signs alternate. So a sign can have changed only at an edge with a new neighbour on its left, or in an
  /// unbroken row of changes to the right of such an edge.
  void update_signs() {
    for (std::uint32_t edge : with_new_neighbour_) {
      if (!order_.contains(edge)) continue;
      int sign = order_.place(edge) % 2 == 0 ? 1 : -1;
      for (; edge != kNone && set_sign(edge, sign); edge = order_.next(edge)) sign = -sign;
    }
    with_new_neighbour_.clear();
  }

  const Strips* strips_;
  std::span<const StripEdge> edges_;
  const std::function<void(const EdgeStretch&)>* visit_;
  EdgeOrder order_;
  std::vector<OpenStretch> open_;
  std::size_t strip_ = 0;
  std::priority_queue<Crossing, std::vector<Crossing>, std::greater<>> crossings_;
  std::vector<std::uint32_t> with_new_neighbour_;
};

/// From one strip to the next the order changes little, so an insertion sort is tried first.
void sort_nearly_sorted(std::vector<EdgeInStrip>& edges) {
  std::size_t moves = 0;
  for (std::size_t i = 1; i < edges.size() && moves <= 8 * edges.size(); ++i) {
    for (std::size_t j = i; j > 0 && edges[j].x < edges[j - 1].x; --j, ++moves)
      std::swap(edges[j], edges[j - 1]);
  }
  if (moves > 8 * edges.size()) std::ranges::sort(edges, {}, &EdgeInStrip::x);
}

}  // namespace

Strips::Strips(const Slab& slab, const Grid& grid) {
  for (const Contour& contour : slab.contours) {
    for (std::size_t i = 0; i < contour.size(); ++i) {
      Vec3d a = (contour[i] - grid.min_corner()) / grid.spacing;
      Vec3d b = (contour[(i + 1) % contour.size()] - grid.min_corner()) / grid.spacing;
      if (a.y == b.y) continue;
      // Each vertex begins the next edge that is kept, or lies level with its beginning.
      borders.push_back(a.y);
      if (a.y > b.y) std::swap(a, b);
      edges.push_back({a.x, a.y, b.x, b.y, 0, 0});
    }
  }
  if (edges.empty()) return;

  const auto [low, high] = std::ranges::minmax(borders);
  const double top = std::min<double>(high, grid.size.y);
  for (auto i = static_cast<std::int64_t>(std::ceil(std::max(low, 0.0) * kPerRow));
       static_cast<double>(i) <= top * kPerRow; ++i) {
    borders.push_back(static_cast<double>(i) / kPerRow);
  }
  std::ranges::stable_sort(borders);  // a merge sort, which a contour's long rises and falls do not slow
  borders.erase(std::unique(borders.begin(), borders.end()), borders.end());

  std::ranges::stable_sort(edges, {}, &StripEdge::y0);
  auto bottom = borders.begin();
  for (StripEdge& edge : edges) {
    bottom = std::find(bottom, borders.end(), edge.y0);
    edge.first = static_cast<std::size_t>(bottom - borders.begin());
    edge.end = static_cast<std::size_t>(std::lower_bound(bottom, borders.end(), edge.y1) - borders.begin());
  }
}

std::size_t sweep_strips(const Strips& strips, const std::function<void(const EdgeStretch&)>& visit) {
  std::size_t cost_of_sorting = 0;
  for (const StripEdge& edge : strips.edges) cost_of_sorting += edge.end - edge.first;
  if (cost_of_sorting <= kCostOfEdge * (strips.edges.size() + strips.size())) return 0;
  return Sweep(strips, visit).run(cost_of_sorting / kCostOfCrossing);
}

void sort_strips(const Strips& strips, std::size_t first,
                 const std::function<void(std::size_t, std::span<const EdgeInStrip>)>& visit) {
  std::vector<EdgeInStrip> present;
  auto next = strips.edges.begin();
  for (std::size_t strip = first; strip < strips.size(); ++strip) {
    for (; next != strips.edges.end() && next->first <= strip; ++next) present.push_back({0, &*next});
    std::erase_if(present, [&](const EdgeInStrip& each) { return each.edge->end <= strip; });
    const double y = strips.middle(strip);
    for (auto& [x, edge] : present) x = edge->x_at(y);
    sort_nearly_sorted(present);
    visit(strip, present);
  }
}

}  // namespace voxgray
