#include "analysis/second_check/plan_figures.hpp"

#include <algorithm>

namespace voxgray {

State PlanFigures::worst() const {
  State state = std::max(pass_rate.state, region.volume.state);
  const auto count = [&](State other) { state = std::max(state, other); };
  for (const StructureFigures& structure : structures) {
    count(structure.mean.difference.state);
    count(structure.level.difference.state);
    if (structure.pass_rate) count(structure.pass_rate->state);
  }
  for (const BeamFigures& beam : beams) {
    if (beam.difference) count(beam.difference->state);
  }
  for (const PointFigures& point : points) count(point.dose.difference.state);
  if (shift) count(shift->length.state);
  if (shadow) count(shadow->difference.state);
  for (const Finding& finding : findings) count(finding.state);
  return state;
}

}  // namespace voxgray
