#include "geometry/contours.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/errors.hpp"

namespace voxgray {
namespace {

constexpr double kSamePlane = 0.06;  // mm; some systems round positions to 0.1 mm
constexpr double kMaxSliceSpacing = 15;
/// Between the ratio of two rounded spacings, and the 2 that a slice without contours gives.
constexpr double kGapRatio = 1.5;

/// Normal to a contour, and as long as twice its area.
Vec3d area_vector(const Contour& contour) {
  Vec3d sum;
  for (std::size_t i = 2; i < contour.size(); ++i)
    sum = sum + cross(contour[i - 1] - contour[0], contour[i] - contour[0]);
  return sum;
}

/// The halves of a figure of eight cancel in area_vector.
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
    return high - low <= 2 * kSamePlane;
  });
}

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

/// The distinct planes of a structure and of the slices around it.
class Slices {
 public:
  Slices(const ContourStack& stack, std::span<const double> others) : z_(others.begin(), others.end()) {
    for (const Slab& slab : stack.slabs) z_.push_back(slab.z);
    std::ranges::sort(z_);
    z_.erase(std::unique(z_.begin(), z_.end(), [](double a, double b) { return b - a <= kSamePlane; }),
             z_.end());
  }

  [[nodiscard]] std::ptrdiff_t index(double z) const {
    return std::ranges::upper_bound(z_, z) - z_.begin() - 1;
  }

  /// From slice `i` to the next, unless that gap is so much wider than those beside it that it hides slices.
  [[nodiscard]] std::optional<double> spacing(std::ptrdiff_t i) const {
    const double beside = std::max(gap(i - 1), gap(i + 1));
    if (gap(i) == 0 || (beside > 0 && gap(i) > kGapRatio * beside)) return std::nullopt;
    return gap(i);
  }

  /// For a plane that stands alone: the spacing of the slices nearest to it.
  [[nodiscard]] std::optional<double> spacing_near(double z) const {
    const std::ptrdiff_t i = index(z);
    for (std::ptrdiff_t step = 0; step < std::ssize(z_); ++step) {
      if (const auto found = spacing(i + step)) return found;
      if (const auto found = spacing(i - 1 - step)) return found;
    }
    return std::nullopt;
  }

 private:
  /// 0 past the ends, and for a gap too wide to be a slice.
  [[nodiscard]] double gap(std::ptrdiff_t i) const {
    if (i < 0 || i + 1 >= std::ssize(z_)) return 0;
    const double width = z_[i + 1] - z_[i];
    return width <= kMaxSliceSpacing ? width : 0;
  }

  std::vector<double> z_;
};

}  // namespace

ContourStack stack_contours(std::vector<Contour> contours) {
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
    if (stack.slabs.empty() || z - stack.slabs.back().z > kSamePlane) stack.slabs.emplace_back().z = z;
    std::vector<Contour>& kept = stack.slabs.back().contours;
    // A contour stored twice would otherwise be its own hole.
    if (std::ranges::find(kept, contours[i]) == kept.end()) kept.push_back(std::move(contours[i]));
  }
  return stack;
}

double drawn_length(const ContourStack& stack) {
  double length = 0;
  for (std::size_t i = 1; i < stack.slabs.size(); ++i) {
    const double gap = stack.slabs[i].z - stack.slabs[i - 1].z;
    if (gap <= kMaxSliceSpacing) length += gap;
  }
  return length;
}

bool skips_slices(const ContourStack& stack) {
  int run = 0;  // of short gaps, one after another
  for (std::size_t i = 1; i < stack.slabs.size() && run < 2; ++i) {
    const Slab &lower = stack.slabs[i - 1], &upper = stack.slabs[i];
    const double slices = (upper.z - lower.z) / (lower.above + upper.below);
    run = slices > kGapRatio && slices < 3.5 ? run + 1 : 0;
  }
  return run == 2;
}

void set_thicknesses(ContourStack& stack, std::span<const double> guide, std::span<const double> slices) {
  std::vector<Slab>& slabs = stack.slabs;
  // A structure with planes of its own between the guide's was drawn on other slices.
  const bool guided = !guide.empty() && std::ranges::all_of(slabs, [&](const Slab& slab) {
    const auto next = std::ranges::lower_bound(guide, slab.z - kSamePlane);
    return next == guide.begin() || next == guide.end() || *next <= slab.z + kSamePlane;
  });
  const Slices drawn(stack, guided ? guide : std::span<const double>());
  for (std::size_t i = 1; i < slabs.size(); ++i) {
    const std::ptrdiff_t lower = drawn.index(slabs[i - 1].z);
    if (drawn.index(slabs[i].z) - lower <= 1 && drawn.spacing(lower))
      slabs[i - 1].above = slabs[i].below = (slabs[i].z - slabs[i - 1].z) / 2;
  }
  const Slices around({}, guide), image({}, slices);
  for (Slab& slab : slabs) {
    if (slab.below > 0 && slab.above > 0) continue;
    double half = std::max(slab.below, slab.above);
    if (half == 0) half = around.spacing_near(slab.z).value_or(0) / 2;
    if (half == 0) half = image.spacing_near(slab.z).value_or(0) / 2;
    if (half == 0) throw InputError("has no two slices within 15 mm, so its thickness is unknown");
    slab.below = slab.above = half;
  }
}

}  // namespace voxgray
