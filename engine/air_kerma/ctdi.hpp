#pragma once

#include "engine/air_kerma/ctdi_phantom.hpp"
#include "engine/air_kerma/small_simulation.hpp"
#include "engine/problem/scanner.hpp"

/// The CT dose index (CTDI), by which a scanner states its output (docs/methods/scanners.md). For one
/// rotation around the middle of a cylinder of PMMA, with the nominal collimation NT,
///
///   CTDI₁₀₀ = ∫ K(z) dz / NT   from z = -50 to 50 mm,        CTDI_w = ⅓ centre + ⅔ periphery,
///
/// where K is the air kerma on the axis, or 10 mm below the surface. The chamber's own cavity is neglected.
namespace voxgray {

/// The integrals ∫ K dz in Gy mm, for each history of an even rotation.
struct CtdiIntegrals {
  Estimate centre, periphery, weighted;
  /// The kerma in air over that in PMMA, which turns a rod's dose into K.
  double air_over_pmma_at_centre = 0, air_over_pmma_at_periphery = 0;
};

/// It needs only the scanner's beam, and none of its sweeps. The tube must lie outside the phantom.
CtdiIntegrals ctdi_integrals(Scanner scanner, CtdiPhantom phantom);

}  // namespace voxgray
