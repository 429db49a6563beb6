#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "analysis/dose_map.hpp"
#include "analysis/gamma.hpp"
#include "analysis/gamma_blocks.hpp"

/// The search for the minimum in the gamma index of one reference point.
namespace voxgray {

/// Finds the gamma of reference points in an evaluated dose, whose values lie at its bins' centres.
///
/// A cell is the box between eight neighbouring centres, within which the dose is trilinear. The search
/// visits the cells outwards from the point. It passes over a cell if its distance and the range of its
/// corners' doses already rule out a better gamma, and gives the others to gamma_cell.hpp. It ends where the
/// distance alone exceeds the best gamma so far. Without interpolation, it visits centres instead of cells.
///
/// The cells within reach of a failing point grow with the cube of the grid's fineness. So on a fine grid the
/// search visits blocks of cells (gamma_blocks.hpp), and opens only those whose bounds leave room for a
/// better gamma, the most promising first. Few do on each level, so a point costs about the logarithm of the
/// fineness.
class GammaSearch {
 public:
  /// A reference point along one axis.
  struct Coordinate {
    double position;      // in units of the distance criterion
    std::size_t nearest;  // the cell, or without interpolation the centre, at which the search starts
    bool outside;         // of the evaluated grid
  };
  using Point = std::array<Coordinate, 3>;

  /// What the search of one point leaves to that of the next, which is quickest if they are neighbours.
  class Trail {
    friend class GammaSearch;
    struct Waiting {
      double bound;  // γ² is at least this in the block
      std::size_t level;
      BlockIndex index;
    };
    std::optional<BlockIndex> best_cell_;  // of the last point
    BlockIndex nearest_cell_{};
    std::vector<Waiting> waiting_;  // the blocks that are still to be opened, the next one last
  };

  /// `evaluated` must outlive this object.
  GammaSearch(const DoseMap& evaluated, const GammaSettings& settings);

  /// Places a coordinate of a reference point, given in mm, in the evaluated dose.
  [[nodiscard]] Coordinate locate(std::size_t axis, double millimetres) const;

  /// The gamma of a point whose reference dose is `dose`, or kGammaCap if it is more. `criterion` is the dose
  /// criterion, in the unit of the doses, and must be above zero.
  [[nodiscard]] double gamma(const Point& point, double dose, double criterion, Trail& trail) const;

 private:
  struct Progress;

  template <class Visit>
  static void walk(const BlockLevel& level, const Progress& progress, Visit visit);
  void try_nearest_corners(Progress& progress) const;
  void try_cell(const BlockIndex& index, double distance_squared, Progress& progress) const;
  void search_cell(const BlockIndex& index, const float* values, Progress& progress) const;
  void follow(const Trail& trail, Progress& progress) const;
  void try_block(std::size_t level, const BlockIndex& index, double distance_squared,
                 const Progress& progress, Trail& trail) const;
  void open_block(std::size_t level, const BlockIndex& index, Progress& progress, Trail& trail) const;
  void search_blocks(std::size_t level, Progress& progress, Trail& trail) const;

  const DoseMap* evaluated_;
  double distance_;
  bool interpolate_;
  std::array<CellAxis, 3> axes_;
  std::array<std::size_t, 8> corner_offsets_{};  // from a cell's first corner to each, in the dose's values
  std::vector<BlockLevel> levels_;
};

}  // namespace voxgray
