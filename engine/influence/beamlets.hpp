#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/problem/problem.hpp"
#include "engine/sources/beam.hpp"

/// What a dose-influence matrix is calculated for. A *field* is radiation from one direction, and a *beamlet*
/// is the part of a field that passes through a rectangular window.
namespace voxgray {

/// In mm from the field's axis, along its two sides. For a field that diverges, at its FieldFrame's distance.
struct Window {
  double x1 = 0, x2 = 0, y1 = 0, y2 = 0;
};

struct Field {
  /// A Beam, or a Plan of one beam that stands still, has no leaves, and delivers 1 MU. Its jaws are ignored.
  Source source;
  /// Of a Beam: the particles that its whole field stands for, when all its beamlets have the weight 1.
  double particles = 0;
};

struct Beamlet {
  std::uint32_t field = 0;
  Window window;
};

/// Where a field's windows lie.
struct FieldFrame {
  Vec3d position;  // the focus, or the centre of a parallel beam
  Axes axes;
  std::optional<double> distance;  // from the focus to the plane of the windows; none for a parallel beam
};

FieldFrame frame_of(const Field& field);

}  // namespace voxgray
