#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace voxgray {

using Residuals = std::function<std::vector<double>(const std::vector<double>& parameters)>;

/// The parameters, of order one and starting from zero, with the least sum of squared residuals. By Levenberg
/// and Marquardt's method, with differences for derivatives.
std::vector<double> least_squares(const Residuals& residuals, std::size_t count);

}  // namespace voxgray
