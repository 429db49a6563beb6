#pragma once

#include <array>

/// The least gamma within one cell of a trilinear dose, by branch and bound. Lengths are in units of the
/// distance criterion and start at the reference point; doses are differences from that point's, in units of
/// the dose criterion. Gamma squared at x is then |x|² + dose(x)².
namespace voxgray {

struct GammaCell {
  std::array<double, 3> low, high;  // equal along an axis without extent
  std::array<double, 8> corners;    // x runs fastest
};

/// The value of gamma squared that a region must undercut to be worth searching, given the best so far.
double gamma_bar(double best_squared);

/// Lowers `best_squared` to a value that the cell attains, until no part of the cell is below its bar.
void lower_gamma_in_cell(const GammaCell& cell, double& best_squared);

}  // namespace voxgray
