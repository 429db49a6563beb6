#include "commands/verify/verify.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "commands/verify/brachy_check.hpp"
#include "commands/verify/checked_plan.hpp"
#include "commands/verify/verdict_folder.hpp"
#include "core/errors.hpp"
#include "core/jobs.hpp"
#include "core/phases.hpp"
#include "core/replace_all.hpp"
#include "engine/memory.hpp"
#include "formats/dicom/dicom_text.hpp"
#include "formats/files/input_files.hpp"
#include "setup/case/names.hpp"

namespace voxgray::commands {
namespace {

void check_options(const VerifyOptions& options) {
  exclude({"uncertainty", options.uncertainty.has_value()}, {{"histories", options.histories.has_value()}});
  check_fraction("uncertainty", options.uncertainty, 0.001, 0.1);
  kVerifyHistories.check(options.histories);
  require_for({"output", options.output.has_value()}, {{"overwrite", options.overwrite}});
  check_accepted(options.accepted);
  const auto [least, most] = kVerifyVoxelRange;
  if (options.voxel_mm && !(*options.voxel_mm >= least && *options.voxel_mm <= most))
    refuse_option("voxel_mm", fmt::format("{:g}", *options.voxel_mm),
                  fmt::format("{:g} to {:g}", least, most));
}

/// No output may replace one of the export's objects, whichever thread reads it.
void note_objects(const ExportIndex& index) {
  for (const ExportedPlan& plan : index.plans) note_input(plan.path);
  for (const ExportedStructures& set : index.structure_sets) note_input(set.path);
  for (const ExportedDose& dose : index.doses) {
    if (dose.unusable.empty()) std::ranges::for_each(dose.paths, note_input);
  }
}

Redactor redactor_of(const ExportIndex& index) {
  Redactor redactor;
  redactor.add_path(index.folder);
  redactor.add_inputs();
  for (const ExportedCt& ct : index.cts) redactor.add_path(ct.folder);
  for (const ExportedDose& dose : index.doses) redactor.add_path(dose.paths[0]);
  for (const ExportedPlan& plan : index.plans) redactor.add_patient(plan.context);
  return redactor;
}

/// Checks plan after plan, and keeps what the verdict needs.
class Verifier {
 public:
  Verifier(const CheckContext& context, const VerifyCallbacks& callbacks, Simulator& simulator,
           RunOptions engine)
      : context_(context),
        callbacks_(callbacks),
        simulator_(simulator),
        engine_(std::move(engine)),
        of_export_(context.options.accepted) {}

  /// The plan's dose, or nothing if it cannot be checked.
  std::optional<RecalculatedDose> add(const ExportedPlan& plan) {
    try {
      return check(plan);
    } catch (const InputError& error) {
      simulator_.device(engine_);  // a device that cannot be used is no fault of the plan's
      refusals_.push_back(fmt::format("{} cannot be checked: {}", plan_text(context_.index, plan),
                                      with_own_accept(error.what())));
      of_export_.add("Not checked", "The " + refusals_.back(), State::kInconclusive);
      return std::nullopt;
    }
  }

  /// Throws InputError if no plan could be checked.
  Verification finish(std::size_t chosen_plans) {
    const ExportIndex& index = context_.index;
    if (verification_.plans.empty())
      throw InputError(fmt::format("{}: {}", index.folder.string(), fmt::join(refusals_, "\n")));
    callbacks_.warn_of(refusals_);
    if (chosen_plans < index.plans.size()) {
      of_export_.warn("Not checked",
                      fmt::format("`plan` chose {} of the folder's {} plans, and this verdict says "
                                  "nothing of the others",
                                  chosen_plans, index.plans.size()));
    } else {
      warn_of_stray_doses(index, used_doses_, of_export_);
    }
    verification_.findings = spelt(of_export_.list());
    verification_.time = fmt::format("{:%Y-%m-%d %H:%M %Z}", fmt::localtime(std::time(nullptr)));
    verification_.anonymous = context_.options.anonymous;
    verification_.redactor = redactor_of(index);
    return std::move(verification_);
  }

 private:
  RecalculatedDose check(const ExportedPlan& file) {
    Findings findings(context_.options.accepted);
    if (file.is_brachy) {
      BrachyCase plan = set_up_brachy_plan(context_, file, findings);
      begin(file, plan.setup.problem.phantom->grid, plan.rows);
      return keep(
          check_brachy_plan(context_, plan, spelt(findings.list()), simulator_, engine_, callbacks_.progress),
          plan.files);
    }
    PlanSetup plan = set_up_plan(context_, file, findings);
    begin(file, plan.beams.front().problem.phantom->grid, plan.rows);
    Recalculation recalculation(plan.beams, simulator_, engine_, callbacks_.progress);
    return keep(check_plan(context_, plan, spelt(findings.list()), recalculation), plan.files);
  }

  /// Completes a plan's rows, and shows them.
  void begin(const ExportedPlan& file, const Grid& grid, TextRows& own_rows) {
    const DeviceInfo device = simulator_.device(engine_);
    constexpr std::size_t kBytesToCompare = 48;  // of a voxel: a dozen volumes of floats
    require_memory(
        estimate_memory(grid, {}, !device.gpus.empty()).host + kBytesToCompare * grid.voxel_count(),
        "the check", 1, "give a larger `voxel_mm`");
    own_rows.emplace_back("Device", device.name);
    for (auto& [label, text] : own_rows) text = spelt(text);
    TextRows rows{{"Recalculating", plan_text(context_.index, file)}};
    rows.insert(rows.end(), own_rows.begin(), own_rows.end());
    callbacks_.begin(rows);
  }

  RecalculatedDose keep(CheckedPlan checked, const PlanFiles& files) {
    verification_.plans.push_back(std::move(checked.verified));
    used_doses_.insert(used_doses_.end(), files.doses.begin(), files.doses.end());
    return std::move(checked.dose);
  }

  /// A text as it is written into the files.
  [[nodiscard]] std::string spelt(std::string text) const {
    const ExportIndex& index = context_.index;
    if (context_.options.anonymous) {  // labels may name the patient, and a scanner the place
      for (const ExportedCt& ct : index.cts) {
        ScannerIdentity kind = ct.scanner;
        kind.station = kind.serial = "";
        replace_all(text, scanner_text(ct.scanner), scanner_text(kind));
      }
      for (const ExportedPlan& plan : index.plans)
        replace_all(text, plan_text(index, plan), "plan " + index.name_of(plan.path));
    }
    return dicom_text_as_utf8(callbacks_.spell(text), {});  // a file's name may be in any encoding
  }

  [[nodiscard]] std::vector<Finding> spelt(std::vector<Finding> findings) const {
    for (Finding& finding : findings) finding.text = spelt(finding.text);
    return findings;
  }

  const CheckContext& context_;
  const VerifyCallbacks& callbacks_;
  Simulator& simulator_;
  RunOptions engine_;
  Verification verification_;
  Findings of_export_;
  std::vector<std::string> refusals_;
  std::vector<const ExportedDose*> used_doses_;
};

Verified texts_of(const Verification& verification) {
  const Phase phase("Drawing the page");
  Verified verified{verification.passed(), {}, {}, verdict_rows(verification)};
  side_by_side({[&] { verified.page = verdict_html(verification); },
                [&] { verified.verdict = verdict_json(verification); }});
  return verified;
}

}  // namespace

DoseQuantity dose_quantity_named(std::string_view word) {
  return static_cast<DoseQuantity>(choose("dose_to", word, kDoseQuantityNames));
}

std::optional<Verified> verify(const VerifyOptions& options, const VerifyCallbacks& callbacks) try {
  const RunOptions engine = engine_options(options.device);
  check_options(options);
  const InputScope inputs;
  const ThreadLimit limit(engine.threads);
  Simulator simulator;
  simulator.start_device(engine);

  const Clinic clinic = read_clinic(options.clinic);
  const ExportIndex index = index_export(options.folder);
  note_objects(index);
  const std::vector<const ExportedPlan*> plans = choose_plans(index, options.plans);
  std::optional<VerdictFolder> folder;
  if (options.output) folder.emplace(*options.output, options.overwrite, plans.size());
  if (!options.clinic && !std::ranges::all_of(plans, &ExportedPlan::is_brachy)) {
    callbacks.warn(
        "there is no `clinic` file, so the linac models are generic and not commissioned, and the CT's "
        "calibration is not its scanner's");
  }

  const CheckContext context{index, clinic, options};
  Verifier verifier(context, callbacks, simulator, engine);
  std::vector<RecalculatedDose> doses;
  for (const ExportedPlan* plan : plans) {
    if (std::optional<RecalculatedDose> dose = verifier.add(*plan)) doses.push_back(std::move(*dose));
  }
  Verified verified = texts_of(verifier.finish(plans.size()));

  callbacks.point_of_no_return();
  if (folder) {
    folder->publish(verified, doses, callbacks.show);
  } else {
    callbacks.show(verified);
  }
  return verified;
} catch (const CheckAbandoned&) {
  return std::nullopt;
}

}  // namespace voxgray::commands
