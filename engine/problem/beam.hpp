#pragma once

#include <array>
#include <optional>

#include "core/particle_kind.hpp"
#include "core/vec3.hpp"
#include "engine/problem/spectrum.hpp"

namespace voxgray {

/// A rectangular beam. Without a field distance it is parallel, and uniform over a rectangle centred on
/// `position`. With one, it diverges from the point `position`, and is uniform in solid angle within the
/// rectangle at that distance. The rectangle's sides lie along the axes of geometry/pose.hpp.
struct Beam {
  Vec3d position;
  Vec3d direction;                // of any length but zero
  std::array<double, 2> field{};  // the rectangle's two sides
  std::optional<double> field_distance;
  double turn = 0;  // degrees about the direction
};

/// What a plain Beam lacks. Each pair is along the field's two sides, in mm.
struct BeamShaping {
  bool round = false;              // the field is the ellipse within the rectangle
  std::array<double, 2> centre{};  // of the field, from the axis
  /// Full widths at half maximum of a Gaussian, by which each particle's start is moved across the axis. A
  /// divergent beam's particle still goes through its point of the field, so the field is sharp there.
  std::array<double, 2> spot{};

  bool operator==(const BeamShaping&) const = default;
};

/// The transport kernel has no room to sample this, so it is fed.
struct ShapedBeam {
  Beam beam;
  BeamShaping shaping;
  ParticleKind particle = ParticleKind::kPhoton;
  Spectrum spectrum;
};

}  // namespace voxgray
