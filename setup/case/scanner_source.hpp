#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/range.hpp"
#include "core/vec3.hpp"
#include "engine/air_kerma/ctdi_phantom.hpp"
#include "engine/problem/scanner.hpp"
#include "setup/case/dose_unit.hpp"
#include "setup/case/quote.hpp"

namespace voxgray {

/// A number of a scan that the user gives, or asks to have read from the CT's headers.
struct ScanNumber {
  std::optional<double> value{};  // unset for the CT's
  Quote quote{};
};

/// A current against z, or against the tube's angle, with straight lines between the rows.
struct CurrentTable {
  std::vector<double> places, currents;  // the places ascend; empty for an even current
  Quote quote{};
};

/// The X-ray tube of a CT or a cone-beam CT, and its way around the patient. Angles are as in Scanner.
struct ScannerSource {
  enum class Path : std::uint8_t { kAxial, kHelical, kConeBeam };
  static constexpr std::array<std::string_view, 3> kPathNames{"axial", "helical", "cone_beam"};
  static constexpr Range kDistanceRange{100, 10'000}, kCollimationRange{0.1, 2000}, kPitchRange{0.01, 10};
  static constexpr Range kDoseRange{1e-6, 1e6};  // mGy
  static constexpr double kMostRotations = 1000;

  std::string where;  // "FILE: KEY", to begin a message
  Spectrum spectrum;
  std::optional<BowTie> bow_tie{};
  Quote bow_tie_quote{};
  ScanNumber source_distance{};
  std::optional<std::array<double, 2>> fan{};  // unset for the CT's
  Quote fan_quote{};
  ScanNumber collimation{};                           // nominal; not of a cone beam
  std::optional<std::array<double, 2>> beam_width{};  // the collimation, if unset

  Path path = Path::kAxial;
  Vec3d isocentre;  // where the scan begins
  double end_z = 0;
  ScanNumber pitch{};            // of a helix
  std::optional<double> step{};  // between axial rotations; the collimation, if unset
  /// A helix without one gives the mean dose over all of them.
  std::optional<double> start_angle{};
  double arc = 360;  // of each rotation; a helix has 360 or -360

  bool current_from_ct = false;
  CurrentTable current_by_z{}, current_by_angle{};  // their product

  /// At most one of these two stands for the strength's histories.
  std::optional<ScanNumber> ctdi_vol{};  // mGy
  std::optional<double> air_kerma{};     // mGy at the isocentre, in a mean rotation
  CtdiPhantom ctdi_phantom = CtdiPhantom::kBody;
  std::optional<double> ctdi_collimation{};  // at which the phantom was measured, if that is another
  Strength strength{};

  [[nodiscard]] DoseUnit unit() const { return strength.unit; }
};

}  // namespace voxgray
