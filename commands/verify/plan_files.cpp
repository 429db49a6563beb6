#include "commands/verify/plan_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/errors.hpp"

namespace voxgray::commands {
namespace {

template <class Object, class Test>
std::vector<const Object*> those_of(const std::vector<Object>& objects, Test test) {
  std::vector<const Object*> found;
  for (const Object& object : objects) {
    if (test(object)) found.push_back(&object);
  }
  return found;
}

template <class Objects, class Text>
std::string listed(const Objects& objects, Text text) {
  constexpr std::size_t kMostListed = 20;
  std::vector<std::string> texts;
  for (const auto& object : objects) texts.push_back(texts.size() < kMostListed ? text(object) : "more");
  texts.resize(std::min(texts.size(), kMostListed + 1));
  return fmt::to_string(fmt::join(texts, ", "));
}

const ExportedStructures* find_structures(const ExportIndex& index, const ExportedPlan& plan,
                                          Findings& findings) {
  const std::string &uid = plan.structure_set_uid, &frame = plan.context.frame_of_reference_uid;
  if (uid.empty() && frame.empty())
    throw InputError("it names neither a frame of reference nor a structure set, so it was made on no CT");
  const auto name = [&](const ExportedStructures* set) { return index.name_of(set->path); };
  const auto named = those_of(index.structure_sets, [&](const auto& set) { return set.uid == uid; });
  if (named.size() == 1) return named.front();
  if (named.size() > 1) {
    throw InputError(fmt::format("{} have the UID of its structure set, but differ; leave one in the folder",
                                 listed(named, name)));
  }
  const auto in_frame = those_of(index.structure_sets, [&](const ExportedStructures& set) {
    return frame.empty() || set.drawn_on.frames.contains(frame);
  });
  if (!uid.empty() && in_frame.size() != 1) {
    throw InputError(fmt::format(
        "its structure set, {}, is not in the folder; export it, as it holds the body, overrides and couch",
        uid));
  }
  if (in_frame.size() > 1) {
    throw InputError(fmt::format("it names no structure set, and {} could be its; leave one in the folder",
                                 listed(in_frame, name)));
  }
  if (in_frame.empty()) return nullptr;
  if (uid.empty()) {
    findings.add("Structures",
                 fmt::format("The plan names no structure set, so the only one on its CT, {}, is used",
                             name(in_frame[0])));
  } else {
    findings.object("other_structure_set", "Structures",
                    fmt::format("The plan was made on another structure set, {}, than {}, which is used", uid,
                                name(in_frame[0])));
  }
  return in_frame.front();
}

/// Without its description, which may name the patient.
std::string series_text(const ExportedCt* ct) {
  return fmt::format("series {} of {} slice{}", ct->number.empty() ? ct->series_uid : ct->number, ct->slices,
                     ct->slices == 1 ? "" : "s");
}

const ExportedCt* find_ct(const ExportIndex& index, const PlanFiles& files, Findings& findings) {
  SeriesClues clues = files.structures != nullptr ? files.structures->drawn_on : SeriesClues();
  if (const std::string& frame = files.plan->context.frame_of_reference_uid; !frame.empty())
    clues.frames = {frame};
  const auto in_frame = [&](const ExportedCt& ct) { return clues.frames.contains(ct.frame); };
  auto found = those_of(
      index.cts, [&](const ExportedCt& ct) { return in_frame(ct) && clues.series.contains(ct.series_uid); });
  const bool is_named = !found.empty();
  if (!is_named) found = those_of(index.cts, in_frame);
  if (found.size() > 1) std::erase_if(found, [](const ExportedCt* ct) { return ct->slices == 1; });

  if (found.empty()) {
    throw InputError(fmt::format("its CT, in the frame of reference {}, is not in the folder; export it",
                                 fmt::join(clues.frames, " or ")));
  }
  if (found.size() > 1) {
    throw InputError(fmt::format("nothing tells which CT it was made on, of {}; leave one in the folder",
                                 listed(found, series_text)));
  }
  if (found[0]->slices == 1)
    throw InputError(fmt::format("its CT is the {}; export all its slices", series_text(found[0])));
  if (!is_named && !clues.series.empty()) {
    findings.object("other_ct", "CT",
                    fmt::format("The structures were drawn on another CT, {}, than the {}, which is used",
                                fmt::join(clues.series, " or "), series_text(found[0])));
  }
  return found.front();
}

bool is_of(const ExportedDose& dose, const ExportedPlan& plan) {
  return dose.references.sum().plans == std::set{plan.uid};
}

/// Whether it is a dose of no plan in the folder.
bool is_stray(const ExportIndex& index, const ExportedDose& dose) {
  const DoseSum sum = dose.references.sum();
  return dose.unusable.empty() && sum.plans.size() <= 1 &&
         std::ranges::none_of(index.plans, [&](const ExportedPlan& plan) { return is_of(dose, plan); });
}

bool has_own_dose(const ExportIndex& index, const ExportedPlan& plan) {
  return std::ranges::any_of(
      index.doses, [&](const ExportedDose& dose) { return dose.unusable.empty() && is_of(dose, plan); });
}

/// Why it is not the plan's dose.
std::string other_dose_text(const ExportIndex& index, const ExportedDose& dose) {
  const std::set<std::string> plans = dose.references.sum().plans;
  std::string what = dose.unusable;
  if (what.empty() && plans.size() > 1) what = "is the sum of several plans";
  if (what.empty() && plans.empty()) what = "names no plan";
  if (what.empty()) {
    const auto owner = std::ranges::find(index.plans, *plans.begin(), &ExportedPlan::uid);
    what = owner == index.plans.end() ? fmt::format("is the dose of another plan, {}", *plans.begin())
                                      : fmt::format("is the dose of {}", plan_text(index, *owner));
  }
  return fmt::format("{} {}", index.name_of(dose.paths[0]), what);
}

const std::string& frame_of(const PlanFiles& files) {
  return files.ct != nullptr ? files.ct->frame : files.plan->context.frame_of_reference_uid;
}

std::vector<const ExportedDose*> find_doses(const ExportIndex& index, const PlanFiles& files,
                                            Findings& findings) {
  const ExportedPlan& plan = *files.plan;
  if (has_own_dose(index, plan))
    return those_of(index.doses,
                    [&](const auto& dose) { return dose.unusable.empty() && is_of(dose, plan); });

  const auto strays = those_of(index.doses, [&](const ExportedDose& dose) {
    return is_stray(index, dose) && dose.references.known_frame() == frame_of(files);
  });
  const bool of_one_plan = std::ranges::all_of(strays, [&](const ExportedDose* dose) {
    return dose->references.sum().plans == strays[0]->references.sum().plans;
  });
  const auto rivals = std::ranges::count_if(index.plans, [&](const ExportedPlan& each) {
    return each.uid != plan.uid && !has_own_dose(index, each);
  });
  if (strays.empty() || !of_one_plan || rivals > 0) {
    const std::string others =
        listed(index.doses, [&](const ExportedDose& dose) { return other_dose_text(index, dose); });
    throw InputError(fmt::format("it has no dose in the folder{}; export its RTDOSE",
                                 others.empty() ? "" : fmt::format(" ({})", others)));
  }
  findings.object("other_plan", "Dose",
                  fmt::format("The folder has no dose of this plan. The one that is compared does not claim "
                              "to be: {}",
                              other_dose_text(index, *strays[0])),
                  State::kBeyondAction);
  return strays;
}

void check_dose_belongs(const ExportIndex& index, const PlanFiles& files, const ExportedDose& dose,
                        Findings& findings) {
  const std::string name = index.name_of(dose.paths[0]);
  if (const std::string frame = dose.references.known_frame();
      !frame.empty() && !frame_of(files).empty() && frame != frame_of(files)) {
    throw InputError(fmt::format("{} is in the frame of reference {}, and its {} in {}", name, frame,
                                 files.ct != nullptr ? "CT" : "plan", frame_of(files)));
  }
  const std::string differing = differing_identity(dose.references.context, files.plan->context);
  if (!differing.empty()) {
    findings.refuse("other_patient", "Dose",
                    fmt::format("{} and the plan name different patients, by {}", name, differing));
  }
}

}  // namespace

std::string plan_text(const ExportIndex& index, const ExportedPlan& plan) {
  if (plan.label.empty()) return "plan " + index.name_of(plan.path);
  return fmt::format("plan {:?} ({})", plan.label, index.name_of(plan.path));
}

std::vector<const ExportedPlan*> choose_plans(const ExportIndex& index,
                                              const std::vector<std::string>& wanted) {
  if (index.plans.empty())
    throw InputError(fmt::format("{}: the folder holds no RTPLAN; export the plan", index.folder.string()));
  const auto is_called = [&](const ExportedPlan& plan, const std::string& name) {
    return name == plan.label || name == plan.uid || name == plan.path.filename().string() ||
           name == index.name_of(plan.path) || name == plan.path.string();
  };
  const auto text = [&](const ExportedPlan& plan) { return plan_text(index, plan); };
  for (const std::string& name : wanted) {
    if (std::ranges::any_of(index.plans, [&](const auto& plan) { return is_called(plan, name); })) continue;
    throw InputError(fmt::format("`plan` is {:?}; expected the label, UID or file of one of these: {}", name,
                                 listed(index.plans, text)));
  }
  auto chosen = those_of(index.plans, [&](const ExportedPlan& plan) {
    return wanted.empty() ||
           std::ranges::any_of(wanted, [&](const auto& name) { return is_called(plan, name); });
  });
  for (const ExportedPlan* plan : chosen) {
    const std::string differing = differing_identity(plan->context, chosen[0]->context);
    if (differing.empty()) continue;
    throw InputError(
        fmt::format("{}: {} and {} are of different patients, by {}, and a verdict is for one "
                    "chart; choose with `plan`",
                    index.folder.string(), text(*chosen[0]), text(*plan), differing));
  }
  return chosen;
}

PlanFiles find_plan_files(const ExportIndex& index, const ExportedPlan& plan, Findings& findings) {
  PlanFiles files{&plan, find_structures(index, plan, findings), nullptr, {}};
  files.ct = find_ct(index, files, findings);
  files.doses = find_doses(index, files, findings);
  for (const ExportedDose* dose : files.doses) check_dose_belongs(index, files, *dose, findings);
  return files;
}

PlanFiles find_brachy_files(const ExportIndex& index, const ExportedPlan& plan, Findings& findings) {
  PlanFiles files{&plan, nullptr, nullptr, {}};
  const auto may_be_its = [&](const ExportedDose& dose) {
    return is_stray(index, dose) && dose.references.known_frame() == frame_of(files);
  };
  if (!has_own_dose(index, plan) && std::ranges::none_of(index.doses, may_be_its)) return files;
  files.doses = find_doses(index, files, findings);
  for (const ExportedDose* dose : files.doses) check_dose_belongs(index, files, *dose, findings);
  if (!index.structure_sets.empty()) files.structures = find_structures(index, plan, findings);
  return files;
}

void add_ct(const ExportIndex& index, PlanFiles& files, Findings& findings) {
  files.structures = find_structures(index, *files.plan, findings);
  files.ct = find_ct(index, files, findings);
  for (const ExportedDose* dose : files.doses) check_dose_belongs(index, files, *dose, findings);
}

void warn_of_stray_doses(const ExportIndex& index, const std::vector<const ExportedDose*>& used,
                         Findings& findings) {
  const auto strays = those_of(index.doses, [&](const ExportedDose& dose) {
    return is_stray(index, dose) && std::ranges::count(used, &dose) == 0;
  });
  if (strays.empty()) return;
  const auto name = [&](const ExportedDose* dose) { return index.name_of(dose->paths[0]); };
  findings.warn("Dose", fmt::format("Not checked, as no plan in the folder has it: the dose in {}",
                                    listed(strays, name)));
}

}  // namespace voxgray::commands
