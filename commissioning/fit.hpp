#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "commissioning/pencil_model.hpp"

namespace voxgray {

/// Readings that share one unknown scale, in the order of their places.
struct Curve {
  enum class Kind : std::uint8_t { kDepthDose, kProfile, kOutputFactors };

  Kind kind = Kind::kDepthDose;
  std::vector<TankPoint> points;
  std::vector<double> measured;
  std::vector<double> modelled{};  // on the same scale

  /// Of the highest reading; for an output factor, of itself.
  [[nodiscard]] double difference(std::size_t point) const;
  /// The gamma index for those criteria, taking the readings as straight around the point.
  [[nodiscard]] double gamma(std::size_t point, double dose, double distance) const;
};

/// Varies the spectrum, the focal spot, the off-axis fluence and softening, and the weights of the other
/// sources. What the curves leave open stays near the start. Fills in their modelled values.
Linac fit_head(const Linac& start, std::span<Curve> curves, double detector_diameter);

}  // namespace voxgray
