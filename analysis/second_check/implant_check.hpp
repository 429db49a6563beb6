#pragma once

#include <optional>
#include <span>
#include <string>

#include "analysis/dose_map.hpp"
#include "analysis/point_dose.hpp"
#include "analysis/second_check/plan_figures.hpp"
#include "geometry/phantom.hpp"

/// Judges a brachytherapy plan's dose by ours (docs/verdict.md). Beside a source the dose has no maximum
/// worth the name, and one program's value at a point says little about another's mean in a voxel. So both
/// doses are cut off at kCapInPrescriptions, and the criteria that are parts of the maximum become parts of
/// the prescription.
namespace voxgray {

inline constexpr double kCapInPrescriptions = 2;

/// A clinic's limits, as parts of the capped maximum.
CheckLimits limits_for_implant(CheckLimits limits);

/// Ours and the structures are on the phantom's grid. The limits are those for an implant. Throws InputError
/// as SecondCheck does.
PlanCheck judge_implant(DoseMap planned, double prescription, const Phantom& phantom,
                        std::vector<Structure> structures, std::vector<StructureFacts> facts,
                        std::vector<float> dose, std::span<const float> uncertainty,
                        const CheckLimits& limits);

/// The difference is a part of the planned dose, or of `least_base` if that is more. Within 4 mm of
/// a source's centre it is not judged.
PointFigures judge_point(std::string name, Vec3d position, double planned, PointDose ours, double least_base,
                         double distance_to_source, const CheckLimits& limits);

}  // namespace voxgray
