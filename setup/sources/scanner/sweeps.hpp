#pragma once

#include <vector>

#include "setup/case/scanner_source.hpp"

/// A scan's way around the patient. The source's numbers must all be set. The functions throw InputError.
namespace voxgray {

struct ScanCourse {
  double rotations = 1;  // of a helix, also a part of one
  double feed = 0;       // mm from one rotation to the next, towards the scan's end; none for a cone beam
  double last_z = 0;
};

/// An axial scan stops at each whole step that does not pass its end.
ScanCourse course_of(const ScannerSource& source);

/// With the tube's current as their exposures.
std::vector<TubeSweep> sweeps_of(const ScannerSource& source);

/// The mean of a table against z over the time of the scan.
double mean_along_scan(const CurrentTable& table, const ScannerSource& source);

}  // namespace voxgray
