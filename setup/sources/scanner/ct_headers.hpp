#pragma once

#include "setup/case/scanner_source.hpp"
#include "setup/case/warnings.hpp"
#include "setup/patient/patient.hpp"

namespace voxgray {

/// The source with the CT's own values wherever it asks for them, so that none of its numbers is unset.
/// Throws InputError if the CT's slices lack one, or differ in one that a scan has only once.
ScannerSource with_ct_headers(ScannerSource source, const PatientFindings& patient, Warnings& warnings);

}  // namespace voxgray
