#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "geometry/pose.hpp"

/// The solids of revolution from which capsules and applicators are built. They are far smaller than a voxel,
/// so they keep their exact shapes. All turn about the z axis of the body that they belong to, and where two
/// overlap, the later replaces the earlier. Lengths are in mm.
namespace voxgray {

struct RevolvedSolid {
  enum class Shape : std::uint8_t { kFrustum, kSphere };

  Shape shape = Shape::kFrustum;
  std::array<double, 2> z{};      // ascending; a sphere is cut off there
  std::array<double, 2> radii{};  // of a frustum at those two ends; a sphere has its own in both
  double centre = 0;              // the z of a sphere's
  /// It may be only a sector, from the first angle to the second, in degrees and of at most 180.
  std::optional<std::array<double, 2>> sector{};
  int material = 0;     // index among those of its body
  bool active = false;  // decays are uniform in what later solids leave of it

  /// The square of its radius at a height between its ends.
  [[nodiscard]] double squared_radius(double height) const;
  [[nodiscard]] bool holds(Vec3d point) const;
  bool operator==(const RevolvedSolid&) const = default;
};

/// The least cylinder about the z axis that holds some solids.
struct Hull {
  std::array<double, 2> z{};
  double radius = 0;
};

Hull hull_of(std::span<const RevolvedSolid> solids);

/// The solid that fills a point of the patient's coordinates; null if there is none.
const RevolvedSolid* solid_at(std::span<const RevolvedSolid> solids, const Pose& pose, Vec3d point);

}  // namespace voxgray
