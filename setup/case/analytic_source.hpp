#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "engine/problem/problem.hpp"
#include "setup/case/dose_unit.hpp"
#include "setup/case/source_nuclide.hpp"

namespace voxgray {

/// In the order of ParticleKind.
inline constexpr std::array<std::string_view, 3> kParticleNames{"electron", "positron", "photon"};

/// Of a photon beam: free in air, on the ray through its field's centre.
struct AirKerma {
  double milligray = 0;
  std::optional<double> distance;  // mm from the focus; none for a parallel beam
};

/// A source that a few numbers describe, and that needs no file: a beam, a box or a point.
struct AnalyticSource {
  std::string where;  // "FILE: KEY", to begin a message
  std::variant<Beam, BoxEmitter, PointEmitter> shape;
  ParticleKind particle = ParticleKind::kPhoton;
  Spectrum spectrum;
  std::optional<SourceNuclide> nuclide;  // stands for the particle and its spectrum; never for a beam
  Strength strength;
  BeamShaping shaping{};
  std::optional<AirKerma> air_kerma{};  // stands for the strength's histories

  [[nodiscard]] DoseUnit unit() const { return strength.unit; }
};

}  // namespace voxgray
