#include "geometry/contours.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/errors.hpp"

namespace voxgray {
namespace {

/// Normal to a contour, and as long as twice its area.
Vec3d area_vector(const Contour& contour) {
  Vec3d sum;
  for (std::size_t i = 2; i < contour.size(); ++i)
    sum = sum + cross(contour[i - 1] - contour[0], contour[i] - contour[0]);
  return sum;
}

/// Whether all points lie on one line. The area would not tell, since the halves of a figure of eight cancel
/// in it.
bool encloses_nothing(const Contour& contour) {
  for (std::size_t i = 2; i < contour.size(); ++i) {
    if (norm(cross(contour[i - 1] - contour[0], contour[i] - contour[0])) > 1e-9) return false;
  }
  return true;
}

/// The lowest and highest z of the stack's planes through the contour's points.
std::pair<double, double> plane_range(const ContourStack& stack, const Contour& contour) {
  std::pair<double, double> range{HUGE_VAL, -HUGE_VAL};
  for (const Vec3d& point : contour) {
    const double z = point.z - stack.slope_x * point.x - stack.slope_y * point.y;
    range = {std::min(range.first, z), std::max(range.second, z)};
  }
  return range;
}

bool is_flat(const ContourStack& stack, const std::vector<Contour>& contours) {
  return std::ranges::all_of(contours, [&](const Contour& contour) {
    const auto [low, high] = plane_range(stack, contour);
    return high - low <= 2 * Slab::kSamePlane;
  });
}

/// Sets the slopes of the stack, unless the contours are axial. The planes' normal is the sum of the
/// contours' area vectors, each turned to the same side.
void find_slope(ContourStack& stack, const std::vector<Contour>& contours) {
  if (is_flat(stack, contours)) return;
  Vec3d normal;
  for (const Contour& contour : contours) {
    const Vec3d area = area_vector(contour);
    normal = normal + (dot(area, normal) < 0 ? -1.0 : 1.0) * area;
  }
  if (!(std::hypot(normal.x, normal.y) < std::abs(normal.z)))
    throw InputError("is drawn on planes more than 45 degrees from axial; export it on the CT's slices");
  stack.slope_x = -normal.x / normal.z;
  stack.slope_y = -normal.y / normal.z;
  if (!is_flat(stack, contours))
    throw InputError("has contours that do not lie on parallel planes; export it on the CT's slices");
}

/// Drops each second copy of a contour, which would be a hole that cancels the first.
void drop_repeats(Slab& slab) {
  const auto before = [](const Contour* a, const Contour* b) {
    const auto in_plane = [](Vec3d point) { return std::pair(point.x, point.y); };
    return std::ranges::lexicographical_compare(*a, *b, {}, in_plane, in_plane);
  };
  std::set<const Contour*, decltype(before)> seen;
  std::vector<Contour> distinct;
  distinct.reserve(slab.contours.size());  // so that the pointers stay valid
  for (Contour& contour : slab.contours) {
    if (!seen.contains(&contour)) seen.insert(&distinct.emplace_back(std::move(contour)));
  }
  slab.contours = std::move(distinct);
}

constexpr Box kBoxOfNothing{{HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}};

Box box_around(std::span<const Contour> contours, Box box = kBoxOfNothing) {
  for (const Contour& contour : contours) {
    for (const Vec3d& point : contour) {
      for (int axis = 0; axis < 3; ++axis) {
        box.min[axis] = std::min(box.min[axis], point[axis]);
        box.max[axis] = std::max(box.max[axis], point[axis]);
      }
    }
  }
  return box;
}

/// The area that two boxes share when seen along z.
double shared_area(const Box& a, const Box& b) {
  const auto shared_length = [&](int axis) {
    return std::max(0.0, std::min(a.max[axis], b.max[axis]) - std::max(a.min[axis], b.min[axis]));
  };
  return shared_length(0) * shared_length(1);
}

Box box_around(std::span<const Box> boxes) {
  Box all = kBoxOfNothing;
  for (const Box& box : boxes) {
    for (int axis = 0; axis < 3; ++axis) {
      all.min[axis] = std::min(all.min[axis], box.min[axis]);
      all.max[axis] = std::max(all.max[axis], box.max[axis]);
    }
  }
  return all;
}

/// Whether a box of `some` shares area with one of the `others`. Trying all pairs would be slow for thousands
/// of islands. So `some` are halved again and again, and each half keeps only the others that reach it.
bool any_share_area(std::span<Box> some, std::span<Box> others) {
  const Box around = box_around(some);
  const auto apart =
      std::ranges::partition(others, [&](const Box& box) { return shared_area(box, around) > 0; });
  others = others.first(others.size() - apart.size());
  if (others.empty() || some.size() == 1) return !others.empty();

  const auto spread = [&](int axis) {
    const auto [first, last] = std::ranges::minmax(some, {}, [&](const Box& box) { return box.min[axis]; });
    return last.min[axis] - first.min[axis];
  };
  const int axis = spread(0) >= spread(1) ? 0 : 1;
  const auto half = std::ssize(some) / 2;
  std::ranges::nth_element(some, some.begin() + half, {}, [&](const Box& box) { return box.min[axis]; });
  return any_share_area(some.first(half), others) || any_share_area(some.subspan(half), others);
}

/// Whether a contour of one lies over a contour of the other, as those of one solid do and those of scattered
/// clips or seeds do not.
bool lie_over_each_other(const Slab& lower, const Slab& upper) {
  std::vector<Box> below, above;
  for (const Contour& contour : lower.contours) below.push_back(box_around(std::span(&contour, 1)));
  for (const Contour& contour : upper.contours) above.push_back(box_around(std::span(&contour, 1)));
  return any_share_area(below, above);
}

/// Whether two slabs share at least a quarter of the extent of each, so that one can stand in for the slices
/// between them.
bool are_alike(const Slab& lower, const Slab& upper) {
  const Box a = box_around(lower.contours), b = box_around(upper.contours);
  return 4 * shared_area(a, b) >= std::max(shared_area(a, a), shared_area(b, b));
}

/// Whether empty slices lie between two slabs that could be of one solid.
bool has_gap(const Slab& lower, const Slab& upper) {
  const double distance = upper.z - lower.z;
  return distance <= Slab::kMaxSliceSpacing &&
         distance > Slab::kTouchingRatio * (lower.above + upper.below) && lie_over_each_other(lower, upper);
}

}  // namespace

ContourStack stack_contours(std::vector<Contour> contours, std::span<const double> thicknesses) {
  std::vector<double> stated;
  for (std::size_t i = 0; i < contours.size(); ++i) {
    if (!encloses_nothing(contours[i])) stated.push_back(thicknesses.empty() ? 0 : thicknesses[i]);
  }
  std::erase_if(contours, encloses_nothing);
  ContourStack stack;
  find_slope(stack, contours);

  std::vector<std::pair<double, std::size_t>> planes;
  for (const Contour& contour : contours) {
    const auto [low, high] = plane_range(stack, contour);
    planes.emplace_back((low + high) / 2, planes.size());
  }
  std::ranges::sort(planes);
  for (const auto& [z, i] : planes) {
    if (stack.slabs.empty() || z - stack.slabs.back().z > Slab::kSamePlane) stack.slabs.emplace_back().z = z;
    Slab& slab = stack.slabs.back();
    slab.stated = std::max(slab.stated, stated[i]);
    slab.contours.push_back(std::move(contours[i]));
  }
  for (Slab& slab : stack.slabs) drop_repeats(slab);
  return stack;
}

double usual_spacing(std::span<const ContourStack* const> stacks) {
  std::vector<double> gaps;
  double length = 0;
  for (const ContourStack* stack : stacks) {
    for (std::size_t i = 1; i < stack->slabs.size(); ++i) {
      const double gap = stack->slabs[i].z - stack->slabs[i - 1].z;
      if (gap <= Slab::kMaxSliceSpacing) length += gaps.emplace_back(gap);
    }
  }
  std::ranges::sort(gaps);
  double shorter = 0;
  for (const double gap : gaps) {
    shorter += gap;
    if (shorter >= length / 2) return gap;
  }
  return 0;
}

void join_rounded_planes(ContourStack& stack, double spacing) {
  constexpr double kMostRounding = 0.55;  // mm
  const double near = std::min(kMostRounding, spacing / 4);
  std::vector<Slab> slabs = std::exchange(stack.slabs, {});
  for (std::size_t first = 0, end = 1; first < slabs.size(); first = end++) {
    while (end < slabs.size() && slabs[end].z - slabs[end - 1].z <= near) ++end;
    // A longer chain of near planes is a structure on fine slices of its own.
    const bool is_one_slice = slabs[end - 1].z - slabs[first].z <= near;
    const double middle = (slabs[first].z + slabs[end - 1].z) / 2;
    for (std::size_t i = first; i < end; ++i) {
      if (i == first || !is_one_slice) {
        stack.slabs.push_back(std::move(slabs[i]));
        continue;
      }
      Slab& joined = stack.slabs.back();
      joined.z = middle;
      joined.stated = std::max(joined.stated, slabs[i].stated);
      std::ranges::move(slabs[i].contours, std::back_inserter(joined.contours));
    }
    if (is_one_slice && end - first > 1) drop_repeats(stack.slabs.back());
  }
}

bool is_sparse(const ContourStack& stack) {
  std::size_t gaps = 0;
  for (std::size_t i = 1; i < stack.slabs.size(); ++i) {
    const Slab &lower = stack.slabs[i - 1], &upper = stack.slabs[i];
    gaps += has_gap(lower, upper) && are_alike(lower, upper) ? 1 : 0;
  }
  return gaps >= 2 && 2 * gaps >= stack.slabs.size();
}

bool close_gaps(ContourStack& stack) {
  bool closed = false;
  for (std::size_t i = 1; i < stack.slabs.size(); ++i) {
    Slab &lower = stack.slabs[i - 1], &upper = stack.slabs[i];
    if (!has_gap(lower, upper)) continue;
    lower.above = upper.below = (upper.z - lower.z) / 2;
    closed = true;
  }
  return closed;
}

Box bounding_box(const ContourStack& stack) {
  Box box = kBoxOfNothing;
  for (const Slab& slab : stack.slabs) box = box_around(slab.contours, box);
  return box;
}

double drawn_length(const ContourStack& stack) {
  double length = 0;
  for (std::size_t i = 1; i < stack.slabs.size(); ++i) {
    const double gap = stack.slabs[i].z - stack.slabs[i - 1].z;
    if (gap <= Slab::kMaxSliceSpacing) length += gap;
  }
  return length;
}

bool skips_slices(const ContourStack& stack) {
  int run = 0;  // of short gaps, one after another
  for (std::size_t i = 1; i < stack.slabs.size() && run < 2; ++i) {
    const Slab &lower = stack.slabs[i - 1], &upper = stack.slabs[i];
    const double slices = (upper.z - lower.z) / (lower.above + upper.below);
    const bool skips_one_or_two = slices > Slab::kGapRatio && slices < 3.5;
    run = skips_one_or_two && lie_over_each_other(lower, upper) ? run + 1 : 0;
  }
  return run == 2;
}

}  // namespace voxgray
