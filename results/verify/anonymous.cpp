#include "results/verify/anonymous.hpp"

#include <algorithm>
#include <functional>
#include <regex>

#include "results/checkpoint/patient_words.hpp"

namespace voxgray {
namespace {

using Clean = std::function<void(std::string&)>;

/// Whether a label such as "PTV", "1" or "Lung_L VMAT" has only words that name any plan's organs and beams.
bool is_ordinary(const std::string& label) {
  static const std::regex kPlain(
      "[a-z]|[0-9]{1,3}|ant|ap|arc|beam|boost|ccw|ct|cw|dose|fff|field|gantry|gy|head|imrt|lao|lat|lpo|lt|mu|"
      "mv|"
      "neck|pa|patient|pelvis|plan|post|rao|rpo|rt|sbrt|srs|vmat",
      std::regex::icase);
  return std::ranges::all_of(words_of(label), [](const std::string& word) {
    return std::regex_match(word, kPlain) || !anatomical_words(word).empty();
  });
}

/// The plans' labels and names that may identify someone. A longer one comes before any that is a part of it.
std::vector<std::string> telling_labels(const Verification& verification) {
  std::vector<std::string> labels;
  for (const VerifiedPlan& plan : verification.plans)
    labels.insert(labels.end(), {plan.plan_label, plan.plan_name});
  std::erase_if(labels, is_ordinary);
  std::ranges::stable_sort(labels, std::greater(), [](const std::string& label) { return label.size(); });
  return labels;
}

void clean_findings(std::vector<Finding>& findings, const Clean& clean) {
  for (Finding& finding : findings) {
    clean(finding.topic);
    clean(finding.text);
  }
}

/// `clean_names` is for the texts that may hold the name of a structure or a beam.
void clean_plan(VerifiedPlan& plan, const Clean& clean, const Clean& clean_names) {
  for (std::string* text : {&plan.patient_name, &plan.patient_id, &plan.patient_birth_date, &plan.plan_label,
                            &plan.plan_name, &plan.plan_uid})
    text->clear();
  plan.dose_uids.clear();
  clean(plan.planning_system);
  for (ModelUsed& model : plan.models) {
    clean(model.machine);
    clean(model.model);
  }
  for (auto& row : plan.calculation) clean_names(row.second);
  PlanFigures& figures = plan.check.figures;
  for (StructureFigures& structure : figures.structures) clean_names(structure.name);
  for (BeamFigures& beam : figures.beams) {
    clean_names(beam.facts.name);
    clean(beam.facts.delivery);
  }
  for (PointFigures& point : figures.points) clean_names(point.name);
  if (figures.shadow) clean_names(figures.shadow->structure);
  if (figures.region.place) clean_names(figures.region.place->structure);
  clean_findings(figures.findings, clean_names);
}

}  // namespace

Verification without_doses(const Verification& verification, bool anonymous) {
  Verification copy{{}, verification.findings, verification.time, anonymous, verification.redactor};
  DicomContext patients;
  for (const VerifiedPlan& plan : verification.plans) {
    copy.plans.push_back({plan.patient_name,
                          plan.patient_id,
                          plan.patient_birth_date,
                          plan.plan_label,
                          plan.plan_name,
                          plan.plan_uid,
                          plan.dose_uids,
                          plan.planning_system,
                          plan.fractions,
                          plan.dose_of,
                          plan.quantity,
                          plan.models,
                          plan.calculation,
                          {plan.check.figures, {}}});
    patients.patient_name +=
        fmt::format("{} {} {} ", plan.patient_name, plan.patient_id, plan.patient_birth_date);
    DicomContext whole;  // the redactor knows an ID that has no long word
    whole.patient_id = plan.patient_id;
    copy.redactor.add_patient(whole);
  }
  if (!anonymous) return copy;
  // An ID may hold one of these, which name nobody.
  const PatientWords words(patients, "CT RT MV MU FFF SSD PTV CTV GTV");
  const Clean clean = [&](std::string& text) { text = words.removed_from(copy.redactor.text(text)); };
  const std::vector<std::string> labels = telling_labels(verification);
  const Clean clean_names = [&](std::string& text) {
    text = copy.redactor.text(text);
    for (const std::string& label : labels) text = with_phrase_replaced(text, label, "[plan]");
    text = words.removed_from(text);
  };
  for (VerifiedPlan& plan : copy.plans) clean_plan(plan, clean, clean_names);
  clean_findings(copy.findings, clean_names);
  return copy;
}

}  // namespace voxgray
