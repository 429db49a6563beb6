#pragma once

#include <optional>

#include "engine/air_kerma/ctdi.hpp"
#include "setup/case/scanner_source.hpp"
#include "setup/case/warnings.hpp"
#include "setup/patient/source_needs.hpp"
#include "setup/sources/common/prepared_source.hpp"
#include "setup/sources/scanner/sweeps.hpp"

/// The set-up of a CT's or a cone-beam CT's tube. All functions throw InputError.
namespace voxgray {

struct ScannerFindings {
  ScannerSource resolved;
  ScanCourse course;
  double photons = 0;  // that leave the bow-tie; only a weight, if the dose is per history
  /// Gy for each of them, free in air at the isocentre. Zero if the central ray is not in the field.
  double central_kerma = 0;
  std::optional<CtdiIntegrals> calibration{};  // of a strength that is a CTDIvol
  std::optional<CtdiIntegrals> of_phantom{};   // of a lone scan that is centred on the built-in phantom
};

SourceNeeds needs_of(const ScannerSource& asked, bool of_first_release);

PreparedSource<ScannerFindings> set_up_source(const ScannerSource& asked, const SourceContext& context,
                                              Warnings& warnings);

}  // namespace voxgray
