#pragma once

#include <optional>
#include <vector>

#include "commands/verify/plan_setup.hpp"

/// Takes a brachytherapy plan from the files of an export to a problem that the engine can run. It is
/// recalculated in water, as planning systems do by TG-43, unless the planned dose was calculated on the CT.
/// In water it needs no CT, and with points that have a dose it needs no RTDOSE.
namespace voxgray::commands {

struct BrachyCase {
  PlanFiles files;
  std::optional<PlannedDose> planned;
  double prescription = 0;  // Gy
  Setup setup;              // that is run
  /// In which the doses are compared, with `facts` for its structures. Its voxels are centred on some of the
  /// run's, and on the planned dose's points. Null without a planned dose.
  std::shared_ptr<const Patient> compared;
  std::vector<StructureFacts> facts;
  TextRows rows;  // for the page

  [[nodiscard]] const BrachyFindings& plan() const { return *setup.sources.brachy_plans().front(); }
};

/// In mm, from a source's centre.
double distance_to_dwells(Vec3d point, const BrachyDelivery& delivery);

/// Throws InputError, with a message that follows the plan's name.
BrachyCase set_up_brachy_plan(const CheckContext& context, const ExportedPlan& plan, Findings& findings);

}  // namespace voxgray::commands
