#pragma once

#include <array>

/// The least gamma within one cell of a trilinear dose. Lengths are in units of the distance criterion, from
/// the reference point. Doses are differences from that point's dose, in units of the dose criterion. Then
///
///     γ²(x) = |x|² + dose(x)²
///
/// The minimum is found by branch and bound, in a way of our own. Within a box, the dose differs from its
/// tangent plane by at most a known slack, which gives a lower bound on γ² there. A box whose bound cannot
/// improve on the best value so far is dropped, and any other is halved. A search in fixed steps misses the
/// minimum in steep gradients; the accuracy of this one does not depend on the gradient.
namespace voxgray {

struct GammaCell {
  std::array<double, 3> low, high;  // the cell's extent; they are equal along an axis with a single bin
  std::array<double, 8> corners;    // the doses, with x running fastest
};

/// A box in which the dose is nowhere further than `slack` from a plane.
struct GammaBox {
  std::array<double, 3> low, high;
  double value;  // of the plane, in the middle of the box
  std::array<double, 3> slope;
  double slack;
};

/// A lower bound on γ² in the box.
double least_gamma_squared(const GammaBox& box);

/// The bar: the value of γ² that a region must be able to undercut to be worth searching, given the best so
/// far. It lies kGammaAccuracy below the best gamma, but closer where that could turn a failure into a pass.
double gamma_bar(double best_squared);

/// Searches the cell, and lowers `best_squared` to the values that it finds, until no part of the cell is
/// below the bar.
void lower_gamma_in_cell(const GammaCell& cell, double& best_squared);

}  // namespace voxgray
