#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "core/vec3.hpp"
#include "geometry/grid.hpp"
#include "geometry/shapes.hpp"
#include "geometry/structure.hpp"

/// Turns the contours of a structure, which are closed polygons on parallel planes, into a Structure. The
/// conventions are in docs/dicom.md.
///
/// Each plane's contours are drawn out along z into a slab, which usually reaches half way to the next plane.
/// Nothing is interpolated between planes, so a structure has steps along z. The stages are:
/// 1. stack_contours and join_rounded_planes sort the contours into planes.
/// 2. set_thicknesses says how far each plane reaches (contour_thickness.cpp).
/// 3. is_sparse and close_gaps deal with slices that were skipped when the structure was drawn.
/// 4. structure_from_contours finds the share of each voxel that the slabs cover (contour_voxels.cpp).
///
/// The rules of the first three stages are our own, and their limits are judgements.
namespace voxgray {

/// A polygon, which is closed by an edge from the last point to the first.
using Contour = std::vector<Vec3d>;

/// Contours on one plane, drawn out along z. A point is inside if an odd number of them enclose it.
struct Slab {
  /// Planes within this many mm are the same; some systems round positions to 0.1 mm.
  static constexpr double kSamePlane = 0.06;
  /// Planes further apart than this many mm are never neighbouring slices.
  static constexpr double kMaxSliceSpacing = 15;
  /// A gap of over this many slice spacings hides a slice. It lies between the ratio of two rounded spacings,
  /// which is near 1, and the 2 that one slice without contours gives.
  static constexpr double kGapRatio = 1.5;
  /// Two slabs touch if their planes are at most this many times as far apart as they reach towards each
  /// other.
  static constexpr double kTouchingRatio = 1.1;

  double z = 0;                 // of the plane, at x = y = 0
  double below = 0, above = 0;  // how far the slab reaches from the plane along z
  double stated = 0;            // the thickness that the file gives it, if any
  std::vector<Contour> contours;
};

/// Slabs in ascending order, on the planes z + slope_x x + slope_y y. A tilted gantry gives them a slope.
struct ContourStack {
  double slope_x = 0, slope_y = 0;
  std::vector<Slab> slabs;

  [[nodiscard]] bool tilted() const { return slope_x != 0 || slope_y != 0; }
  [[nodiscard]] bool has_stated_thicknesses() const {
    return std::ranges::all_of(slabs, [](const Slab& slab) { return slab.stated > 0; });
  }
};

/// Sorts contours into slabs, as yet without thickness, and drops those that repeat another or enclose
/// nothing. Throws InputError unless they lie on parallel planes within 45° of the axial one.
/// `thicknesses` is empty, or has what the file states for each contour, with 0 for nothing.
ContourStack stack_contours(std::vector<Contour> contours, std::span<const double> thicknesses = {});

/// The usual distance between neighbouring planes of the stacks: the median, with each distance weighted by
/// its length. 0 if no two planes are neighbours.
double usual_spacing(std::span<const ContourStack* const> stacks);

/// Joins planes that only rounding has parted: those within 0.55 mm, and within a quarter of `spacing`.
void join_rounded_planes(ContourStack& stack, double spacing);

/// The length along z that a structure was drawn over: the sum of the distances between its neighbouring
/// planes.
double drawn_length(const ContourStack& stack);

/// Sets how far each slab reaches. If the file states every thickness, those hold. Otherwise a slab reaches
/// half way to a plane on the next slice, and equally far on a side without one. A plane that stands alone
/// takes the spacing of the slices near it.
///
/// `guide` are the ascending planes of the structure set's longest structure, which show the slices that were
/// drawn on. `slices` are the image's planes, if known. Throws InputError for a plane whose thickness none of
/// these tells.
void set_thicknesses(ContourStack& stack, std::span<const double> guide, std::span<const double> slices);

/// Whether three planes in a row have one or two empty slices between them, as if never interpolated.
bool skips_slices(const ContourStack& stack);

/// Whether most planes are followed by empty slices and then by a like plane, so that the stack is a sample
/// of a solid and not its whole.
bool is_sparse(const ContourStack& stack);

/// Lets planes reach half way across the empty slices between them, up to 15 mm. False if there are none.
bool close_gaps(ContourStack& stack);

/// The box around the contours' points, without the slabs' thickness.
Box bounding_box(const ContourStack& stack);

/// The voxels of `grid` that the slabs cover, each with its covered share. The whole volume is exact for
/// polygons that do not cross.
Structure structure_from_contours(std::string name, const ContourStack& stack, const Grid& grid);

/// About how many voxels that structure will have, found in a small part of the time and with no memory to
/// speak of (contour_size.cpp). It errs low for a structure that is thinner than the voxels.
std::size_t estimate_voxels(const ContourStack& stack, const Grid& grid);

}  // namespace voxgray
