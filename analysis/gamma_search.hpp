#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "analysis/dose_map.hpp"
#include "analysis/gamma.hpp"

namespace voxgray {

/// Finds the gamma of reference points in an evaluated dose, whose values lie at its bins' centres.
class GammaSearch {
 public:
  /// A reference point along one axis.
  struct Coordinate {
    double position;      // in units of the distance criterion
    std::size_t nearest;  // the cell, or without interpolation the centre, at which the search starts
    bool outside;         // of the evaluated grid
  };
  using Point = std::array<Coordinate, 3>;

  /// `evaluated` must outlive this object.
  GammaSearch(const DoseMap& evaluated, const GammaSettings& settings);

  [[nodiscard]] Coordinate locate(std::size_t axis, double millimetres) const;

  /// At most kGammaCap. `criterion` is in the unit of the doses, and positive.
  [[nodiscard]] double gamma(const Point& point, double dose, double criterion) const;

 private:
  /// Cell i spans the centres i and i + span; with a span of 0 it is a centre alone.
  struct Axis {
    std::vector<double> centres;  // in units of the distance criterion
    std::size_t span = 0;
    std::size_t stride = 0;
  };

  template <class Visit>
  void walk(std::size_t axis, const Coordinate& from, double spent, const double& bar, Visit visit) const;
  template <class Visit>
  void walk_cells(const Point& point, const double& bar, Visit visit) const;
  [[nodiscard]] double over_centres(const Point& point, double dose, double scale) const;
  [[nodiscard]] double over_cells(const Point& point, double dose, double scale) const;

  const DoseMap* evaluated_;
  double distance_;
  bool interpolate_;
  std::array<Axis, 3> axes_;
  std::array<std::size_t, 8> corner_offsets_{};
};

}  // namespace voxgray
