#include "setup/sources/sealed/brachy_setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <regex>

#include "core/errors.hpp"
#include "core/suggestion.hpp"
#include "formats/text/csv_table.hpp"

namespace voxgray {
namespace {

/// Whether a name tells no more than the nuclide and the kind of treatment, as "Ir-192 HDR" does.
bool is_generic(const std::string& name) {
  static const std::regex kGeneric(
      "([0-9]|source|seed|isotope|hdr|pdr|ldr|iridium|iodine|palladium|cobalt|ir|pd|co|cs|i)*");
  return name.size() <= 64 && std::regex_match(csv_word(name), kGeneric);
}

/// An afterloader may take several makes of source. So its names count only if the source's own tell nothing.
std::vector<std::string> telling_names(const BrachySource& source) {
  std::vector<std::string> names = source.names;
  if (std::ranges::all_of(names, is_generic))
    names.insert(names.end(), source.afterloader_names.begin(), source.afterloader_names.end());
  return names;
}

bool is_called(const CapsuleModel& model, const BrachySource& source) {
  return std::ranges::any_of(telling_names(source), [&](const std::string& name) {
    const auto is_in_name = [&](const std::string& part) {
      return csv_word(name).find(csv_word(part)) != std::string::npos;
    };
    return !csv_word(name).empty() &&
           (csv_word(name) == csv_word(model.name) || std::ranges::any_of(model.known_as, is_in_name));
  });
}

/// An afterloader's pulsed source is another than its HDR one, under much the same name.
std::shared_ptr<const CapsuleModel> model_named_by(const BrachyPlan& plan, const BrachyPlanSource& asked) {
  std::vector<std::shared_ptr<const CapsuleModel>> fitting;
  std::vector<std::string_view> choices;
  for (const auto& model : asked.known_models) {
    choices.push_back(model->name);
    const bool suits_type = !model->is_built_in || !model->afterloaded.value_or(false) || plan.type == "HDR";
    if (suits_type &&
        std::ranges::all_of(plan.sources, [&](const auto& each) { return is_called(*model, each.second); }))
      fitting.push_back(model);
  }
  if (fitting.size() == 1) return fitting.front();
  Quote{asked.where + ".model"}.fail(fmt::format(
      "the file of a source model, or {}, as the {} plan's names for its source, \"{}\", tell of "
      "no single one that is known",
      list_choices(choices), plan.type, fmt::join(telling_names(plan.sources.begin()->second), "\", \"")));
}

void check_model_suits(const BrachyPlan& plan, const BrachyPlanSource& source) {
  const Nuclide& nuclide = source.model->nuclide.data;
  for (const auto& [number, each] : plan.sources) {
    if (!each.half_life || std::abs(*each.half_life / nuclide.half_life - 1) <= kSameHalfLife) continue;
    throw InputError(
        fmt::format("{}: its source has a half-life of {:g} days, but that of the model {:?}, {}, is {:.4g} "
                    "days; give its own in {}.model",
                    source.path.string(), *each.half_life / 86400, source.model->name, nuclide.name,
                    nuclide.half_life / 86400, source.where));
  }
  if (!plan.is_permanent && !source.model->afterloaded && !plan.is_stepped()) {
    throw InputError(fmt::format(
        R"({}: the model does not say whether its places shade each other; give it "afterloaded": true or false)",
        source.model->where));
  }
}

/// A phantom without a frame of reference, such as a tank, takes the plan's coordinates as they are.
void check_brachy_patient(const BrachyFindings& found, const Patient& patient, Warnings& warnings) {
  const BrachyPlanSource& source = found.resolved;
  const PatientFindings& findings = patient.findings;
  const std::string& frame = found.plan.context.frame_of_reference_uid;
  const bool ct_names_one = findings.dicom && !findings.dicom->frame_of_reference_uid.empty();
  const std::string& phantoms =
      ct_names_one ? findings.dicom->frame_of_reference_uid : findings.structure_set_frame;
  const bool by_structure_set = frame.empty() && !findings.structure_set_uid.empty() &&
                                findings.structure_set_uid == found.plan.structure_set_uid;
  if (!source.shift && !phantoms.empty() && frame != phantoms && !by_structure_set) {
    throw InputError(
        fmt::format("{}: the plan's frame of reference, {:?}, is not the phantom's, {:?}; to put it there "
                    "all the same, give {}.placement",
                    source.path.string(), frame, phantoms, source.where));
  }
  if (!source.shift && phantoms.empty() && findings.ct)
    warnings.add(fmt::format(
        "{}: the image has no frame of reference, so nothing shows that it is in the plan's coordinates",
        source.path.string()));
  if (const std::string differing =
          findings.dicom && !source.shift ? differing_identity(found.plan.context, *findings.dicom) : "";
      !differing.empty()) {
    warnings.doubt(
        "other_patient",
        fmt::format(
            "{}: the plan and the CT name different patients, by {}; give the CT that the plan was made on",
            source.path.string(), differing));
  }
  const bool overrides = patient.resolved.structures && !patient.resolved.structures->overrides.empty();
  if (found.delivery.has_shield && !source.implant.in_water && source.implant.applicators.empty() &&
      !overrides) {
    warnings.doubt("missing_shield", fmt::format("{}: the plan has a shield, but not its shape; give it in "
                                                 "{}.applicators, or override a structure",
                                                 source.path.string(), source.where));
  }
}

}  // namespace

std::string BrachyFindings::summation_type() const {
  if (resolved.per_fraction) return "FRACTION_SESSION";
  return resolved.fraction_group && plan.groups.size() > 1 ? "FRACTION" : "PLAN";
}

BrachyFindings read_brachy_source(const BrachyPlanSource& asked, Warnings& warnings) {
  const DicomElements file = DicomElements::open(asked.path);
  if (file.text(dicom::kModality) != "RTPLAN") file.fail(dicom::kModality, "RTPLAN");
  if (!is_brachy_plan(file))
    Quote{asked.where + ".linac"}.fail(
        R"(a linac model, such as "generic" or "typical", as the plan is not of brachytherapy)");
  BrachyFindings found{asked, read_brachy_plan(file), {}};
  if (!asked.model) found.resolved.model = model_named_by(found.plan, asked);
  check_model_suits(found.plan, found.resolved);
  found.delivery = delivery_of(found.plan, asked, found.resolved.model->nuclide.data.half_life, warnings);
  return found;
}

SourceNeeds needs_of(const BrachyPlanSource& asked, bool /*of_first_release*/) {
  Warnings given_later{Doubts::accepting_all()};  // by set_up_source
  read_brachy_source(asked, given_later);
  SourceNeeds needs;
  if (!asked.shift) needs.ct_referrers = {asked.path};
  return needs;
}

PreparedSource<BrachyFindings> set_up_source(const BrachyPlanSource& asked, const SourceContext& context,
                                             Warnings& warnings) {
  BrachyFindings found = read_brachy_source(asked, warnings);
  check_brachy_patient(found, context.patient, warnings);
  if (found.delivery.without_direction > 0 && !found.plan.is_permanent) {
    warnings.add(
        fmt::format("{}: the plan does not tell the direction of {} dwells, which take all directions in "
                    "turn; beside them the dose may be off by several per cent",
                    asked.path.string(), found.delivery.without_direction));
  } else if (found.delivery.without_direction > 0 && !asked.implant.in_water) {
    warnings.add(
        fmt::format("{}: the plan does not tell the direction of {} seeds, which are laid along z; "
                    "{}.direction gives another",
                    asked.path.string(), found.delivery.without_direction, asked.where));
  }
  found.capsule = set_up_capsule(*found.resolved.model, /*calibrated=*/true, warnings);
  found.resolved.model = found.capsule.model;

  Sealed sealed = sealed_of(found.capsule, asked.implant);
  sealed.dwells = found.delivery.dwells;
  for (Applicator& applicator : sealed.applicators)
    applicator.pose.position = applicator.pose.position + asked.shift.value_or(Vec3d{});
  // The plan knows best. One capsule that visits several channels would else be taken for one in each.
  if (found.plan.is_permanent || found.plan.is_stepped()) sealed.afterloaded = !found.plan.is_permanent;
  Source source;
  source.shape = std::move(sealed);
  source.weight = 0;
  for (const Dwell& dwell : found.delivery.dwells)
    source.weight += dwell.share * found.capsule.decays_per_u_second();
  return {std::move(source), std::move(found)};
}

}  // namespace voxgray
