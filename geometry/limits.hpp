#pragma once

#include <cstddef>

#include "core/range.hpp"

/// The values that a phantom or a source may have, from whichever file or array it comes. The input's
/// reference and its schema state the same limits.
namespace voxgray {

inline constexpr std::size_t kMaxMaterials = 255;
inline constexpr int kMaxLabel = 1 << 24;            // a float holds every whole number up to here
inline constexpr Range kCoordinateRange{-1e5, 1e5};  // mm
inline constexpr Range kSpacingRange{0.001, 1000};   // mm
inline constexpr Range kLengthRange{1e-6, 1e5};      // mm
inline constexpr Range kStrengthRange{1e-6, 1e25};   // particles, decays, Bq, or particles per cm²
inline constexpr Range kTimeRange{1e-6, 1e18};       // s
/// In g/cm³, from under hydrogen gas to over osmium. A density that was given in kg/m³ is thus refused.
inline constexpr Range kDensityRange{1e-5, 25};
inline constexpr double kMaxGasDensity = 0.05;          // g/cm³; below any lung
inline constexpr Range kMeanExcitationRange{10, 1200};  // eV

}  // namespace voxgray
