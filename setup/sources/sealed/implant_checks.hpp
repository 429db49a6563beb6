#pragma once

#include <span>
#include <string>

#include "engine/problem/problem.hpp"
#include "setup/case/case.hpp"
#include "setup/case/warnings.hpp"
#include "setup/patient/patient.hpp"

namespace voxgray {

/// Null for a source that is not sealed.
const Implant* implant_of(const CaseSource& source);

/// Checks that the sealed ones among a case's sources fit each other and the phantom. `sources` are those of
/// the case, set up. Throws InputError.
void check_implant(const Case& asked, std::span<const Source> sources, const Patient& patient,
                   Warnings& warnings);

}  // namespace voxgray
