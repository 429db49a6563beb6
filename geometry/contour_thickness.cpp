// How far each plane of contours reaches along z: set_thicknesses of contours.hpp.

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/errors.hpp"
#include "geometry/contours.hpp"

namespace voxgray {
namespace {

/// The distinct planes of a structure and of the slices around it.
class Slices {
 public:
  Slices(const ContourStack& stack, std::span<const double> others) : z_(others.begin(), others.end()) {
    for (const Slab& slab : stack.slabs) z_.push_back(slab.z);
    std::ranges::sort(z_);
    z_.erase(std::unique(z_.begin(), z_.end(), [](double a, double b) { return b - a <= Slab::kSamePlane; }),
             z_.end());
    for (std::ptrdiff_t i = 0; i < std::ssize(z_); ++i) {
      if (spacing(i)) spaced_.push_back(i);
    }
  }

  /// The index of the last plane at or below z; -1 if there is none.
  [[nodiscard]] std::ptrdiff_t index(double z) const {
    return std::ranges::upper_bound(z_, z) - z_.begin() - 1;
  }

  /// The distance from slice `i` to the next. Nothing if it is so much wider than those beside it that it
  /// hides slices.
  [[nodiscard]] std::optional<double> spacing(std::ptrdiff_t i) const {
    const double beside = std::max(gap(i - 1), gap(i + 1));
    if (gap(i) == 0 || (beside > 0 && gap(i) > Slab::kGapRatio * beside)) return std::nullopt;
    return gap(i);
  }

  /// For a plane that stands alone: the spacing of the slices nearest to it.
  [[nodiscard]] std::optional<double> spacing_near(double z) const {
    const std::ptrdiff_t i = index(z);
    if (spaced_.empty()) return std::nullopt;
    const auto above = std::ranges::lower_bound(spaced_, i);
    const bool below = above == spaced_.end() || (above != spaced_.begin() && i - above[-1] <= *above - i);
    return spacing(below ? above[-1] : *above);
  }

 private:
  /// The distance from plane `i` to the next; 0 past the ends, and if it is too wide for neighbouring slices.
  [[nodiscard]] double gap(std::ptrdiff_t i) const {
    if (i < 0 || i + 1 >= std::ssize(z_)) return 0;
    const double width = z_[i + 1] - z_[i];
    return width <= Slab::kMaxSliceSpacing ? width : 0;
  }

  std::vector<double> z_;
  std::vector<std::ptrdiff_t> spaced_;  // the slices that have a spacing
};

/// Gives each slab its stated thickness, which is measured along the planes' normal. Two slabs that overlap,
/// or nearly touch, are then scaled so that they meet.
void use_stated_thicknesses(ContourStack& stack) {
  std::vector<Slab>& slabs = stack.slabs;
  const double along_z = std::hypot(1.0, stack.slope_x, stack.slope_y);
  for (Slab& slab : slabs) slab.below = slab.above = along_z * slab.stated / 2;
  for (std::size_t i = 1; i < slabs.size(); ++i) {
    const double scale = (slabs[i].z - slabs[i - 1].z) / (slabs[i - 1].above + slabs[i].below);
    if (scale > Slab::kTouchingRatio) continue;
    slabs[i - 1].above *= scale;
    slabs[i].below *= scale;
  }
}

}  // namespace

void set_thicknesses(ContourStack& stack, std::span<const double> guide, std::span<const double> slices) {
  std::vector<Slab>& slabs = stack.slabs;
  if (stack.has_stated_thicknesses()) {
    use_stated_thicknesses(stack);
    return;
  }
  // The guide applies only if every plane within its range is one of its own. A structure with planes between
  // the guide's was drawn on other slices.
  const bool guided = !guide.empty() && std::ranges::all_of(slabs, [&](const Slab& slab) {
    const auto next = std::ranges::lower_bound(guide, slab.z - Slab::kSamePlane);
    return next == guide.begin() || next == guide.end() || *next <= slab.z + Slab::kSamePlane;
  });
  // Planes on neighbouring slices meet half way.
  const Slices drawn(stack, guided ? guide : std::span<const double>());
  for (std::size_t i = 1; i < slabs.size(); ++i) {
    const std::ptrdiff_t lower = drawn.index(slabs[i - 1].z);
    if (drawn.index(slabs[i].z) - lower <= 1 && drawn.spacing(lower))
      slabs[i - 1].above = slabs[i].below = (slabs[i].z - slabs[i - 1].z) / 2;
  }
  // A slab at an end of the structure is as thick on its free side as on the other. One that stands alone
  // takes the spacing of the guide near it, or else that of the image.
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
