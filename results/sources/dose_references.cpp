#include "results/sources/dose_references.hpp"

#include <algorithm>
#include <set>
#include <vector>

#include "formats/dose/rtdose_terms.hpp"

namespace voxgray {
namespace {

using Values = std::vector<DicomValue>;

/// An item of the ReferencedRTPlanSequence. It lists the fraction group and the beams unless all are meant.
Values plan_item(const PlanFindings& plan) {
  Values item{{dicom::kReferencedSopClass, dicom::kRtPlanClass}, {dicom::kReferencedSopInstance, plan.uid}};
  if (plan.summation_type() == "PLAN") return item;
  Values group{{dicom::kReferencedFractionGroupNumber, std::to_string(plan.choice.fraction_group)}};
  if (!plan.choice.all_beams) {
    group.push_back({dicom::kReferencedBeams});
    for (const BeamLabel& beam : plan.choice.beams)
      group.back().items.push_back({{dicom::kReferencedBeamNumber, std::to_string(beam.number)}});
  }
  item.push_back({dicom::kReferencedFractionGroups, {}, {group}});
  return item;
}

/// The summation type and the sequence of plans; nothing if DICOM has no term for their sum.
Values plan_references(const std::vector<const PlanFindings*>& plans) {
  std::vector<Values> items;
  std::set<std::string> whole_plans;
  for (const PlanFindings* plan : plans) {
    items.push_back(plan_item(*plan));
    if (plan->summation_type() == "PLAN") whole_plans.insert(plan->uid);
  }
  if (plans.size() > 1 && whole_plans.size() < plans.size()) return {};
  const std::string type = plans.size() > 1 ? "MULTI_PLAN" : plans.front()->summation_type();
  return {{dicom::kDoseSummationType, type}, {dicom::kReferencedPlans, {}, items}};
}

/// Only a lone plan is named, since DICOM has no term for most sums with one.
void add_brachy_references(const SourceFindings& sources, bool has_ct, DoseReferences& references) {
  const BrachyFindings& found = *sources.brachy_plans().front();
  if (!has_ct && !found.resolved.shift) references.context = found.plan.context;
  if (sources.plans().empty()) references.quantity += ", research only";
  references.medium = found.resolved.implant.in_water ? "WATER" : "IMAGE";
  if (sources.kinds.size() > 1) return;
  Values item{{dicom::kReferencedSopClass, dicom::kRtPlanClass},
              {dicom::kReferencedSopInstance, found.plan.uid}};
  if (found.summation_type() != "PLAN") {
    const Values group{
        {dicom::kReferencedFractionGroupNumber, std::to_string(found.delivery.groups.front())}};
    item.push_back({dicom::kReferencedFractionGroups, {}, {group}});
  }
  references.plan = {{dicom::kDoseSummationType, found.summation_type()},
                     {dicom::kReferencedPlans, {}, {item}}};
}

}  // namespace

DoseReferences dose_references(const SourceFindings& sources, const std::optional<DicomContext>& ct,
                               const std::string& quantity) {
  DoseReferences references{ct.value_or(DicomContext{}), {}, quantity};
  if (!sources.brachy_plans().empty()) add_brachy_references(sources, ct.has_value(), references);
  const std::vector<const PlanFindings*> plans = sources.plans();
  if (plans.empty()) return references;
  // Without a DICOM CT, a plan that lies where it was made names the patient and the frame of reference.
  const auto in_place =
      std::ranges::find_if(plans, [](const PlanFindings* plan) { return !plan->resolved.placement; });
  if (!ct && in_place != plans.end()) references.context = (*in_place)->context;
  references.quantity += ", research only";
  references.uncommissioned = !std::ranges::all_of(plans, &PlanFindings::commissioned);
  if (plans.size() == sources.kinds.size()) references.plan = plan_references(plans);
  return references;
}

}  // namespace voxgray
