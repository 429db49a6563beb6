#include "results/dose/dose_origin.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/radiobiology/effect_units.hpp"
#include "core/errors.hpp"
#include "formats/text/json_text.hpp"
#include "geometry/matter.hpp"
#include "input/input.hpp"
#include "results/checkpoint/checkpoint.hpp"
#include "results/dose/dose_file.hpp"
#include "results/run/dvh_tables.hpp"
#include "results/run/run_record.hpp"
#include "results/run/run_volumes.hpp"

namespace voxgray {
namespace {

constexpr std::string_view kOneFraction = "_SESSION";
/// In place of a DoseSummationType, for a sum that DICOM has no term for.
constexpr std::string_view kMixture = "MIXTURE";

void read_recorded_plan(const Json& plan, const Json& source, DoseOrigin& origin) {
  DoseSum& sum = origin.sum = {};
  sum.plans.insert(plan.at("uid").get<std::string>());
  for (const Json& beam : plan.at("beams")) sum.beams.insert(beam.at("number").get<int>());
  // A BED must not take the hours or months of other brachytherapy for brief fractions.
  origin.fractions = plan.value(Json::json_pointer("/brachytherapy/brief_fractions"), true)
                         ? plan.at("fractions").get<std::uint64_t>()
                         : 0;
  if (plan.contains("summation_type")) {
    sum.type = plan.at("summation_type");
    plan.at("fraction_groups").get_to(sum.fraction_groups);
    origin.whole_plan = plan.at("all_beams") && plan.at("plan_fraction_groups") == sum.fraction_groups.size();
    origin.part_of_plan = !origin.whole_plan;
    return;
  }
  // Release 0.1.0 did not record whether the plan has other beams.
  sum.type = source.at("dose_per") == "fraction" ? "FRACTION_SESSION" : "FRACTION";
  sum.fraction_groups.insert(source.at("fraction_group").get<int>());
}

/// `entries` has one for each of several sources. Only whole plans, each taken once, add up to a MULTI_PLAN.
void read_recorded_mixture(const Json& entries, DoseOrigin& origin) {
  DoseSum sum;
  bool whole_plans = true;
  for (const Json& entry : entries) {
    if (!entry.contains("plan")) continue;
    sum.plans.insert(entry["plan"].at("uid").get<std::string>());
    whole_plans = whole_plans && entry["plan"].at("summation_type") == "PLAN";
  }
  if (sum.plans.empty()) return;
  sum.type = whole_plans && sum.plans.size() == entries.size() ? "MULTI_PLAN" : kMixture;
  origin.sum = std::move(sum);
}

void add_recorded_origin(const RecordFile& file, DoseOrigin& origin) {
  origin.record = file.path;
  try {
    const Json record = parse_json(file.text);
    const Json& input = record.at("input");
    origin.input = record_text(input);
    origin.quantity = record.value("dose_quantity", "");
    origin.histories = record.at("histories");
    origin.warnings = record.value("warnings", std::vector<std::string>());
    // That one is about the run's own tables. Any that are drawn from its dose get marks of their own.
    std::erase_if(origin.warnings, [](const std::string& text) { return text.starts_with(kNoiseWarning); });
    origin.phantom_mass = record.value(Json::json_pointer("/phantom/mass_g"), 0.0);
    origin.of_nuclides = std::ranges::any_of(input.at("sources"),
                                             [](const Json& source) { return source.contains("nuclide"); });
    origin.whole_voxels = record.contains("structure_activity") || record.contains("radioembolisation");
    origin.has_bodies = !record.value(Json::json_pointer("/sealed/in_water"), true);
    origin.has_applicators =
        origin.has_bodies && std::ranges::any_of(input.at("sources"), [](const Json& source) {
          return source.contains("applicators");
        });
    if (record.contains("plan")) read_recorded_plan(record["plan"], input.at("sources").at(0), origin);
    if (record.contains("sources")) read_recorded_mixture(record["sources"], origin);
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("{} is not the record of a run: {}", file.path.string(), error.what()));
  }
}

/// What a sum is over, such as PLAN or BEAM, whether for one fraction or for all.
/// The defined terms of DoseSummationType (DICOM PS3.3, C.8.8.3) that end in _SESSION are for one fraction.
std::string_view scope_of(const DoseSum& sum) {
  const std::string_view type = sum.type;
  return type.ends_with(kOneFraction) ? type.substr(0, type.size() - kOneFraction.size()) : type;
}

bool all_beams(const DoseOrigin& origin) {
  const std::string_view scope = scope_of(origin.sum);
  return origin.whole_plan || scope == "PLAN" || scope == "MULTI_PLAN" || scope == "FRACTION";
}

template <class Set>
bool stated_and_differ(const Set& a, const Set& b) {
  return !a.empty() && !b.empty() && a != b;
}

/// Whether two doses say that they add up different beams or fractions. What one leaves unsaid may agree.
bool other_sums(const DoseOrigin& a, const DoseOrigin& b) {
  if (a.sum.type.empty() || b.sum.type.empty()) return false;
  const bool single_fraction = a.fractions == 1 || b.fractions == 1;
  if (a.sum.type.ends_with(kOneFraction) != b.sum.type.ends_with(kOneFraction) && !single_fraction)
    return true;
  if (stated_and_differ(a.sum.fraction_groups, b.sum.fraction_groups)) return true;
  if (stated_and_differ(a.sum.beams, b.sum.beams)) return true;
  // An RTDOSE of one fraction group does not say whether its plan has others. A run does.
  if ((a.part_of_plan && scope_of(b.sum) == "PLAN") || (b.part_of_plan && scope_of(a.sum) == "PLAN"))
    return true;
  if (all_beams(a) && all_beams(b)) return false;
  // A run lists its beams even if they are all, so it can equal a dose that is of listed beams.
  const auto of_whole_beams = [](const DoseOrigin& dose) {
    return all_beams(dose) || scope_of(dose.sum) == "BEAM";
  };
  if (!a.sum.beams.empty() && a.sum.beams == b.sum.beams && of_whole_beams(a) && of_whole_beams(b))
    return false;
  return scope_of(a.sum) != scope_of(b.sum);
}

/// Then they are of one patient, whatever their names say.
/// A measured dose, or an anonymised copy, often has another label in place of the patient's name and ID.
bool of_one_plan_and_study(const DoseOrigin& a, const DoseOrigin& b) {
  return !a.sum.plans.empty() && a.sum.plans == b.sum.plans && !a.patient.study_uid.empty() &&
         a.patient.study_uid == b.patient.study_uid;
}

/// Files may have changed since a run, and the phantom's mass shows whether it is still the same.
bool has_recorded_mass(const Phantom& phantom, const DoseOrigin& origin) {
  double mass = 0;
  for (const MaterialShare& share : material_shares(phantom)) mass += share.mass;
  return std::abs(mass - origin.phantom_mass) <= 1e-6 * mass;
}

/// Its phantom and its structures are null unless a sound tally with one stands beside the run's record.
Description description_in_tally(const DoseOrigin& origin) {
  try {
    const CheckpointReader tally(origin.record.parent_path() / kTallyName);
    return tally.has_description() ? tally.description() : Description();
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace

bool DoseOrigin::is_exact() const {
  return quantity.starts_with(part_quantity(DosePart::kAlpha, ""));
}

SourcedDose read_sourced_dose(const std::filesystem::path& path) {
  Volume volume = read_dose_volume(path);
  check_range(volume.map, 0, DoseMap::kMaxDose);
  DoseOrigin origin;
  origin.patient = volume.references.context;
  origin.sum = volume.references.sum();
  origin.relative = volume.map.unit.empty() && !origin.patient.study_uid.empty();
  if (volume.record) {
    add_recorded_origin(*volume.record, origin);
    origin.quantity = volume.references.quantity;  // which may be a part of the run's
    if (is_unit_of_course(volume.map.unit)) origin.sum.type = std::string(scope_of(origin.sum));
  } else if (volume.references.uncommissioned) {
    origin.warnings.emplace_back(
        "the linac model is not commissioned, so this is not the dose of any real machine");
  }
  return {std::move(volume.map), std::move(origin)};
}

DoseOrigin dose_origin(const Outcome& outcome) {
  DoseOrigin origin;
  origin.patient = outcome.description.references.context;
  origin.sum = outcome.description.references.sum();
  origin.phantom = outcome.description.phantom;
  origin.structures = outcome.description.structures;
  origin.displaced = outcome.description.displaced;
  add_recorded_origin({outcome.description.name, run_record_text(outcome)}, origin);
  return origin;
}

std::string sum_text(const DoseOrigin& origin) {
  const DoseSum& sum = origin.sum;
  const std::string_view scope = scope_of(sum);
  const auto numbered = [](std::string_view noun, const std::set<int>& numbers) {
    if (numbers.empty()) return fmt::format("a {}", noun);
    return fmt::format("{}{} {}", noun, numbers.size() > 1 ? "s" : "", fmt::join(numbers, ", "));
  };
  std::string text;
  if (scope.empty()) return text;
  if (origin.whole_plan || scope == "PLAN") {
    text = "the whole plan";
  } else if (scope == "MULTI_PLAN") {
    text = "several plans";
  } else if (scope == kMixture) {
    text = "a mixture of sources";
  } else if (scope == "FRACTION") {
    text = numbered("fraction group", sum.fraction_groups);
    if (!sum.beams.empty()) text = fmt::format("{} of {}", numbered("beam", sum.beams), text);
  } else if (scope == "BEAM") {
    text = numbered("beam", sum.beams);
  } else {
    text = fmt::format("a sum of type {:?}", scope);
  }
  return sum.type.ends_with(kOneFraction) ? text + ", for one fraction" : text;
}

void compare_origins(const SourcedDose& reference, const SourcedDose& evaluated, Verdict& verdict) {
  using enum Objection::Kind;
  const DoseOrigin &first = reference.origin, &second = evaluated.origin;
  std::vector<Objection> found;
  if (const std::string fields = differing_identity(first.patient, second.patient); !fields.empty()) {
    if (of_one_plan_and_study(first, second)) {
      verdict.notes.push_back(fmt::format(
          "the doses differ in their {}, but name one plan and one study, and so one patient", fields));
    } else {
      found.push_back({kOtherPatient, "the doses name different patients, by their " + fields,
                       "take both from one patient's export"});
    }
  }
  if (stated_and_differ(first.sum.plans, second.sum.plans)) {
    found.push_back({kOtherPlan, "the doses are of different plans, by the plans' UIDs",
                     "take the RTDOSE whose ReferencedRTPlanSequence names the plan that was calculated"});
  }
  if (other_sums(first, second)) {
    found.push_back(
        {kOtherSum,
         fmt::format("the reference is the dose of {}, but the evaluated dose is that of {}", sum_text(first),
                     sum_text(second)),
         "export the same sum, or calculate it with the plan source's \"beams\", \"fraction_group\" and "
         "\"dose_per\""});
  }
  if ((first.relative && !evaluated.map.unit.empty()) || (second.relative && !reference.map.unit.empty())) {
    found.push_back({kOtherQuantity,
                     fmt::format("{} is an RTDOSE of relative dose, and the other is absolute",
                                 first.relative ? "the reference" : "the evaluated dose"),
                     "export it with DoseUnits GY"});
  }
  verdict.objections.insert(verdict.objections.begin(), found.begin(), found.end());
  if (stated_and_differ(first.quantity, second.quantity)) {
    const bool both_whole = first.quantity.starts_with("dose") && second.quantity.starts_with("dose");
    verdict.notes.push_back(fmt::format("the reference is {}, and the evaluated dose is {}{}", first.quantity,
                                        second.quantity, both_whole ? "; they differ most in bone" : ""));
  }
}

StructureChanges structure_changes_of_run(const DoseOrigin& origin) {
  if (!origin.whole_voxels && !origin.has_bodies) return {};
  const Description stored = origin.structures ? Description() : description_in_tally(origin);
  const auto structures = origin.structures ? origin.structures : stored.structures;
  if (!structures && origin.has_applicators) {
    throw InputError(
        fmt::format("{}: the run's applicators hold no tissue and no dose, and without its {} their voxels "
                    "are not known; give the structures to the run itself",
                    origin.record.string(), kTallyName));
  }
  StructureChanges changes{.displaced = origin.structures ? origin.displaced : stored.displaced};
  if (origin.whole_voxels) changes.rounded = structures ? *structures : std::vector<Structure>();
  return changes;
}

std::optional<Phantom> phantom_of_run(const DoseOrigin& origin) {
  if (origin.phantom) return *origin.phantom;
  if (const auto stored = description_in_tally(origin).phantom; stored && has_recorded_mass(*stored, origin))
    return *stored;
  for (const bool of_first_release : {false, true}) {
    try {
      Case asked = parse_case(origin.input, origin.record.string());
      asked.of_first_release = of_first_release;
      const std::shared_ptr<const Phantom> phantom = set_up(asked).problem.phantom;
      if (has_recorded_mass(*phantom, origin)) return *phantom;
    } catch (const InputError&) {
      continue;  // the caller says what it lacks for want of the phantom
    }
  }
  return std::nullopt;
}

}  // namespace voxgray
