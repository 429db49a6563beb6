#include "engine/influence/beamlets.hpp"

#include "core/angles.hpp"

namespace voxgray {

FieldFrame frame_of(const Field& field) {
  if (const auto* beam = std::get_if<Beam>(&field.source.shape))
    return {beam->position, axes_of(*beam), beam->field_distance};

  const Plan& plan = std::get<Plan>(field.source.shape);
  const PlanBeam& beam = plan.beams.front();
  const ControlPoint& point = beam.points.front();
  const BeamFrame<double> frame{kRadiansPerDegree * point.gantry, kRadiansPerDegree * point.collimator,
                                kRadiansPerDegree * point.couch, beam.position};
  const Axes axes{frame.to_patient({0, 0, -1}), frame.to_patient({1, 0, 0}), frame.to_patient({0, 1, 0})};
  const double distance = plan.linacs[beam.linac].axis_distance;
  return {beam.isocentre - distance * axes.axis, axes, distance};
}

}  // namespace voxgray
