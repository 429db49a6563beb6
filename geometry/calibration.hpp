#pragma once

#include <vector>

#include "geometry/phantom.hpp"

namespace voxgray {

/// From CT number to density and material. Both lists ascend, and their ends hold for all beyond them.
struct Calibration {
  struct Point {
    double ct_number, density;
  };
  struct Band {
    double from;  // up to, but without, the next band's
    int material;
  };

  std::vector<Point> points;  // joined by straight lines
  std::vector<Band> bands;

  [[nodiscard]] Fill fill(double ct_number) const;
};

}  // namespace voxgray
