#pragma once

#include <variant>

#include "setup/case/activity_source.hpp"
#include "setup/case/analytic_source.hpp"
#include "setup/case/phase_space_source.hpp"
#include "setup/case/plan_source.hpp"
#include "setup/case/radioembolisation_source.hpp"
#include "setup/case/scanner_source.hpp"
#include "setup/case/sealed_source.hpp"
#include "setup/case/structure_source.hpp"

namespace voxgray {

/// A source as the user asked for it. Every kind has a `where` and a `unit()`. The variant is visited without
/// a default, so the compiler lists the functions that a new kind lacks.
using CaseSource = std::variant<AnalyticSource, ActivitySource, PhaseSpaceSource, PlanSource, StructureSource,
                                RadioembolisationSource, ScannerSource, SealedSource, BrachyPlanSource>;

}  // namespace voxgray
