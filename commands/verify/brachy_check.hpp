#pragma once

#include "commands/verify/brachy_case.hpp"
#include "commands/verify/checked_plan.hpp"

namespace voxgray::commands {

/// Recalculates a brachytherapy plan, and has it judged. Throws InputError, and CheckAbandoned.
CheckedPlan check_brachy_plan(const CheckContext& context, const BrachyCase& brachy,
                              std::vector<Finding> findings, Simulator& simulator, const RunOptions& engine,
                              const ProgressCallback& progress);

}  // namespace voxgray::commands
