#pragma once

#include <vector>

#include "commands/verify/plan_setup.hpp"
#include "commands/verify/recalculation.hpp"
#include "results/verify/verified_plan.hpp"

/// Recalculates a plan that has been set up, and has it judged.
namespace voxgray::commands {

/// Our dose of the whole plan, in Gy. It is zero outside the body, as a planning system's is.
struct RecalculatedDose {
  Grid grid;
  std::vector<float> values;
  DoseReferences references;
};

struct CheckedPlan {
  VerifiedPlan verified;
  RecalculatedDose dose;
};

/// These three are the same for every kind of plan: whose it is, how it was run, and what our RTDOSE says.
VerifiedPlan plan_identity(const PlanFiles& files, std::vector<std::string> dose_uids, int fractions);
TextRows calculation_rows(const CheckContext& context, TextRows rows, std::uint64_t histories,
                          std::uint64_t seed);
DoseReferences references_of_check(const VerifiedPlan& verified, const DicomContext& patient, bool anonymous);

/// Throws InputError, and CheckAbandoned.
CheckedPlan check_plan(const CheckContext& context, const PlanSetup& plan,
                       const std::vector<Finding>& findings, Recalculation& recalculation);

}  // namespace voxgray::commands
