#include "commands/verify/brachy_case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/second_check/implant_check.hpp"
#include "core/errors.hpp"
#include "input/sources/assembly_json.hpp"
#include "setup/case/names.hpp"

namespace voxgray::commands {
namespace {

/// The box of some points.
struct Bounds {
  Vec3d low{HUGE_VAL, HUGE_VAL, HUGE_VAL}, high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

  void add(Vec3d point, double margin) {
    for (int i = 0; i < 3; ++i) {
      low[i] = std::min(low[i], point[i] - margin);
      high[i] = std::max(high[i], point[i] + margin);
    }
  }
};

Bounds bounds_of_plan(const BrachyDelivery& delivery) {
  constexpr double kMargin = 10;  // mm; more than a source is long
  Bounds bounds;
  for (const Dwell& dwell : delivery.dwells) bounds.add(dwell.pose.position, kMargin);
  for (const PlanPoint& point : delivery.points) {
    if (point.dose) bounds.add(point.position, kMargin);
  }
  return bounds;
}

/// With a voxel centred on `centre`.
Grid grid_over(const Bounds& bounds, Vec3d spacing, Vec3d centre) {
  constexpr double kMostVoxels = 3e7;
  Grid grid{{}, spacing, {}};
  double voxels = 1;
  for (int i = 0; i < 3; ++i) {
    grid.origin[i] = centre[i] + spacing[i] * std::floor((bounds.low[i] - centre[i]) / spacing[i]);
    const double count = std::ceil((bounds.high[i] - grid.origin[i]) / spacing[i]) + 1;
    voxels *= count;
    if (count > Phantom::kMaxSide || voxels > kMostVoxels)
      throw InputError(
          "its dwells, points and dose lie too far apart for the voxels; give a larger `voxel_mm`");
    grid.size[i] = static_cast<int>(count);
  }
  return grid;
}

/// Larger voxels have less noise. Those of a tenth of the distance to the nearest source raise a point's dose
/// by about 0.3 %.
Grid grid_for_points(const BrachyDelivery& delivery, std::optional<double> voxel_mm) {
  double nearest = HUGE_VAL;
  for (const PlanPoint& point : delivery.points) {
    if (point.dose) nearest = std::min(nearest, distance_to_dwells(point.position, delivery));
  }
  const double side = voxel_mm.value_or(std::clamp(std::floor(nearest / 5) / 2, 1.0, 3.0));
  return grid_over(bounds_of_plan(delivery), {side, side, side},
                   std::ranges::find_if(delivery.points, [](const PlanPoint& point) {
                     return point.dose.has_value();
                   })->position);
}

/// The planned dose's own points, as far out as it has a twentieth of the prescription.
Grid grid_for_dose(const PlannedDose& planned, const BrachyDelivery& delivery, double prescription,
                   std::optional<double> voxel_mm) {
  const Grid& own = planned.grid;
  Bounds bounds = bounds_of_plan(delivery);
  for (std::size_t voxel = 0; voxel < own.voxel_count(); ++voxel) {
    if (planned.total.dose[voxel] > prescription / 20)
      bounds.add(own.centre(own.cell(voxel)), 2 * own.finest_spacing());
  }
  return grid_over(bounds, phantom_on_dose({}, {}, own, voxel_mm).spacing.value(), own.origin);
}

/// A planning system gives the dose at points, and beside a source a coarse voxel's mean is higher. So such a
/// voxel is cut in three, and its middle part stands for the point.
Grid finer_grid(Grid grid) {
  constexpr double kCoarse = 1.6;  // mm
  for (int i = 0; i < 3; ++i) {
    if (grid.spacing[i] < kCoarse) continue;
    grid.size[i] *= 3;
    grid.spacing[i] /= 3;
    grid.origin[i] -= grid.spacing[i];
  }
  return grid;
}

PaintedPhantom water_on(const Grid& grid, const std::string& where) {
  return {grid, {Name{"water"}}, {}, where};
}

/// To read_planned_dose, each fraction group is as one beam.
std::vector<BeamLabel> groups_as_beams(const BrachyFindings& found) {
  std::vector<BeamLabel> labels;
  for (const int number : found.delivery.groups) {
    const auto group = std::ranges::find(found.plan.groups, number, &BrachyGroup::number);
    labels.push_back({.number = number,
                      .name = "brachytherapy",
                      .fraction_group = number,
                      .fractions = found.plan.is_permanent ? 1 : group->fractions.value()});
  }
  return labels;
}

bool is_on_ct(const CheckContext& context, const PlanFiles& files) {
  if (files.doses.empty()) return false;
  const auto says = [&](std::string_view term) {
    return std::ranges::count(files.doses.front()->heterogeneity, term) > 0;
  };
  return context.options.dose_to ? context.options.dose_to == DoseQuantity::kToMedium
                                 : !says("WATER") && (says("IMAGE") || says("ROI_OVERRIDE"));
}

/// Where the plan states none, the listed points' highest dose stands for it.
double prescription_for_check(const BrachyDelivery& delivery) {
  if (delivery.prescription) return *delivery.prescription;
  double highest = 0;
  for (const PlanPoint& point : delivery.points) highest = std::max(highest, point.dose.value_or(0));
  if (highest > 0) return highest;
  throw InputError(
      "it states no prescription and no dose at a point, on which the limits of its check rest; export it "
      "with one");
}

/// Gives the case its phantom, and `made` the patient of the comparison if that is another.
void choose_phantom(const CheckContext& context, const BrachyDelivery& delivery,
                    const PlanStructures& structures, Case& asked, BrachyCase& made) {
  const std::optional<double> voxel_mm = context.options.voxel_mm;
  if (made.files.ct != nullptr) {
    asked.patient = {phantom_on_dose(*made.files.ct, context.clinic.calibration(made.files.ct->scanner),
                                     made.planned.value().grid, voxel_mm),
                     context.clinic.materials};
    structures.add_to(asked.patient, {});
    asked.dose_quantity =
        context.options.dose_to.value_or(stated_quantity(made.files).value_or(DoseQuantity::kToMedium));
    return;
  }
  if (!made.planned) {
    asked.patient.phantom = water_on(grid_for_points(delivery, voxel_mm), asked.name);
    return;
  }
  const Grid grid = grid_for_dose(*made.planned, delivery, made.prescription, voxel_mm);
  asked.patient.phantom = water_on(finer_grid(grid), asked.name);
  Case compared{.name = asked.name, .patient = {water_on(grid, asked.name)}, .accepted = asked.accepted};
  if (const ExportedStructures* set = made.files.structures)
    compared.patient.structures = {.rtstruct = set->path,
                                   .uses_physical_properties = false,
                                   .where = set->path.string() + ": structures"};
  made.compared = std::make_shared<const Patient>(set_up_patient(compared, {}));
}

void describe_brachy_case(BrachyCase& made, Findings& findings) {
  const auto [size, spacing, origin] = made.setup.problem.phantom->grid;
  made.rows = {{"Planned dose", made.planned ? made.planned->source : "none but at the plan's points"},
               {"Medium", made.files.ct == nullptr
                              ? "water, as in TG-43"
                              : fmt::format("the CT, with dose to {}",
                                            name_of(kDoseQuantityNames, made.setup.problem.dose_quantity))},
               {"Prescription", fmt::format("{:.4g} Gy", made.prescription)},
               {"Voxels", fmt::format("{} x {} x {}, of {:.3g} x {:.3g} x {:.3g} mm", size.x, size.y, size.z,
                                      spacing.x, spacing.y, spacing.z)}};
  if (made.files.ct != nullptr)
    findings.warn("Applicator",
                  "The applicator is as the CT and the overrides show it, as the plan holds no model of it");
  if (!made.planned)
    return findings.warn(
        "Dose", "The folder has no RTDOSE of the plan, so only the doses at its points are compared");
  if (made.files.doses.front()->by_voxgray)
    findings.warn("Dose", "The planned dose is voxgray's own, so this check is not independent");
  findings.add("Dose", fmt::format("Both doses are cut off at {:.4g} Gy, twice the prescription. That is the "
                                   "maximum here, also in the structures' doses",
                                   kCapInPrescriptions * made.prescription));
}

}  // namespace

double distance_to_dwells(Vec3d point, const BrachyDelivery& delivery) {
  double nearest = HUGE_VAL;
  for (const Dwell& dwell : delivery.dwells) nearest = std::min(nearest, norm(point - dwell.pose.position));
  return nearest;
}

BrachyCase set_up_brachy_plan(const CheckContext& context, const ExportedPlan& plan, Findings& findings) {
  const auto& [index, clinic, options] = context;
  BrachyPlanSource source{.where = "its source", .path = plan.path, .known_models = clinic.sealed_models};
  if (source.known_models.empty()) source.known_models = builtin_capsules();
  source.averages_directions = true;
  source.decays_in_treatment = clinic.decays_in_treatment;
  source.shift.emplace();  // the export's own references have tied the plan to its CT
  Warnings given_by_set_up{Doubts::accepting_all()};
  const BrachyFindings found = read_brachy_source(source, given_by_set_up);
  const BrachyDelivery& delivery = found.delivery;

  BrachyCase made;
  made.files = find_brachy_files(index, plan, findings);
  if (made.files.doses.empty() &&
      std::ranges::none_of(delivery.points, [](const PlanPoint& point) { return point.dose.has_value(); }))
    throw InputError("it has no dose in the folder, and lists none at a point; export its RTDOSE");
  if (!made.files.doses.empty())
    made.planned = read_planned_dose(index, made.files, groups_as_beams(found), findings);
  if (is_on_ct(context, made.files)) add_ct(index, made.files, findings);
  made.prescription = prescription_for_check(delivery);

  source.implant.in_water = made.files.ct == nullptr;
  Case asked{.name = index.name_of(plan.path),
             .patient = {},
             .sources = {source},
             .accepted = findings.accepted_in_set_up(),
             .histories = Problem::kMaxHistories,
             .seed = options.seed.value_or(1)};
  const PlanStructures structures(
      made.files.structures != nullptr ? read_structure_set(made.files.structures->path) : StructureSet{},
      plan, clinic, options);
  choose_phantom(context, delivery, structures, asked, made);
  made.setup = set_up(asked);
  findings.add_warnings_of_set_up(made.setup.warnings);
  if (made.files.ct != nullptr) {
    made.compared = made.setup.patient;
    structures.describe(*made.compared, findings);
  }
  if (made.compared) made.facts = structures.facts(*made.compared);
  describe_brachy_case(made, findings);
  return made;
}

}  // namespace voxgray::commands
