#pragma once

#include <string>
#include <vector>

#include "commands/verify/findings.hpp"
#include "formats/export/export_index.hpp"

/// Follows the references of an export: a dose names its plan, a plan its structure set, and that its CT.
///
/// Anonymisers and record systems break such references. So where the named object is missing, and the folder
/// has just one that could stand for it, that one is taken with an objection. All functions throw InputError.
namespace voxgray::commands {

/// These point into the index.
struct PlanFiles {
  const ExportedPlan* plan = nullptr;
  const ExportedStructures* structures = nullptr;  // null if the plan was made without any
  const ExportedCt* ct = nullptr;
  std::vector<const ExportedDose*> doses;  // all are usable; a plan of beams has at least one
};

/// Those with one of the labels, UIDs or files' names, or all if none is given. They are of one patient.
std::vector<const ExportedPlan*> choose_plans(const ExportIndex& index,
                                              const std::vector<std::string>& wanted);

/// As in `plan "Boost" (RP.dcm)`.
std::string plan_text(const ExportIndex& index, const ExportedPlan& plan);

PlanFiles find_plan_files(const ExportIndex& index, const ExportedPlan& plan, Findings& findings);

/// For a plan that is recalculated in water. It has no CT, and may have no dose. Without a dose it has no
/// structures either.
PlanFiles find_brachy_files(const ExportIndex& index, const ExportedPlan& plan, Findings& findings);
/// For one that turns out to need it.
void add_ct(const ExportIndex& index, PlanFiles& files, Findings& findings);

/// Warns of doses whose plan is not in the folder, unless one of the checked plans has taken them.
void warn_of_stray_doses(const ExportIndex& index, const std::vector<const ExportedDose*>& used,
                         Findings& findings);

}  // namespace voxgray::commands
