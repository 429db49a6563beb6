#pragma once

#include <array>
#include <optional>
#include <vector>

#include "engine/problem/spectrum.hpp"
#include "physics/material.hpp"

/// An X-ray tube that circles an axis along z, as in CT. Angles are in degrees, in the patient's coordinates:
/// at 0 the tube is in front (-y), and at 90 on the left (+x). Across the fan, positive is the side that the
/// tube moves to as its angle grows.
namespace voxgray {

/// A filter that thickens towards the fan's edges. It only attenuates: what it scatters is neglected.
struct BowTie {
  Material material;
  std::vector<double> angles;       // of rays from the central one, ascending; they cover the fan
  std::vector<double> thicknesses;  // mm along those rays, with straight lines between them
};

/// A part of the scan in which the tube moves evenly and its current is constant.
struct TubeSweep {
  std::array<double, 2> angles{}, z{};  // at its beginning and its end
  double exposure = 0;                  // relative to the others: current times time
};

/// The focus is a point. Before the bow-tie, its photons are uniform in solid angle.
struct Scanner {
  Spectrum spectrum;             // before the bow-tie
  std::array<double, 2> axis{};  // its x and y
  double source_distance = 0;    // from the axis
  /// The field's edges in mm from the central ray, in the plane through the axis: across the fan, and along
  /// z.
  std::array<double, 2> fan{}, width{};
  std::optional<BowTie> bow_tie{};
  std::vector<TubeSweep> sweeps{};
};

}  // namespace voxgray
