#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/brachy/brachy_plan.hpp"
#include "setup/case/sealed_source.hpp"
#include "setup/case/warnings.hpp"

/// What a brachytherapy plan delivers in the fractions that are asked for. This needs no patient.
namespace voxgray {

/// A point for which the plan lists a dose.
struct PlanPoint {
  std::string name;
  Vec3d position;
  std::optional<double> dose;  // Gy
  bool is_prescribed = false;  // the dose is what the plan aims at, and not what it works out
};

struct BrachyDelivery {
  /// Each share is its air-kerma strength times its time, in U s, and after any decay.
  std::vector<Dwell> dwells;
  std::size_t channels = 0;
  std::size_t without_direction = 0;  // places whose direction neither the plan nor the user tells
  double seconds = 0;                 // of all the dwells in one fraction; none for a permanent implant
  bool has_shield = false;
  std::vector<int> groups;  // the numbers of the fraction groups
  int fractions = 1;        // that those plan, in all
  std::vector<PlanPoint> points;
  std::optional<double> prescription;  // Gy
};

/// `half_life` is the nuclide's, in s. Throws InputError.
BrachyDelivery delivery_of(const BrachyPlan& plan, const BrachyPlanSource& asked, double half_life,
                           Warnings& warnings);

}  // namespace voxgray
