#include "input/sources/plan_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/names.hpp"
#include "geometry/limits.hpp"
#include "input/language/values.hpp"
#include "input/sources/linac_file.hpp"

namespace voxgray {
namespace {

// The words for false and true of PlanSource::bolus_in_phantom.
constexpr std::array<std::string_view, 2> kBolusRuleNames{"refuse", "in_phantom"};
// The same, of PlanSource::flattened.
constexpr std::array<std::string_view, 2> kFluenceModeNames{"fff", "flattened"};

/// The number of a beam or of a fraction group.
int read_dicom_number(const JsonNode& node) {
  return static_cast<int>(node.whole_number(0, INT32_MAX));
}

std::vector<int> read_beam_numbers(const JsonNode& node) {
  std::vector<int> numbers;
  for (const JsonNode& item : node.items(1, PlanSource::kMaxBeams, "beam numbers"))
    numbers.push_back(read_dicom_number(item));
  return numbers;
}

/// A model, or an object that gives one to a machine or to some beams.
AssignedLinac read_offer(const JsonNode& node, const std::filesystem::path& folder) {
  if (!node.is_object() || !node["model"].present()) return {read_linac(node, folder)};
  node.allow_keys({"model", "machine", "beams"});
  if (node["machine"].present() == node["beams"].present()) node.fail("either machine or beams beside model");
  AssignedLinac offer{read_linac(node["model"], folder)};
  if (node["machine"].present()) offer.machine = node["machine"].text();
  if (node["beams"].present()) offer.beams = read_beam_numbers(node["beams"]);
  return offer;
}

/// Whether a beam could not choose between the two.
bool compete(const AssignedLinac& a, const AssignedLinac& b) {
  const bool same_beams = a.beams.empty() ? b.beams.empty() && a.machine == b.machine
                                          : std::ranges::find_first_of(a.beams, b.beams) != a.beams.end();
  return same_beams && a.model.linac.nominal_energy == b.model.linac.nominal_energy &&
         a.model.linac.flattened == b.model.linac.flattened;
}

void read_offered_linacs(const JsonNode& node, const std::filesystem::path& folder, PlanSource& source) {
  constexpr std::size_t kMostModels = 200;
  source.known_mlcs = builtin_mlcs();
  if (node.is("generic")) source.linacs = generic_linacs();
  if (node.is("generic") || node.is("typical")) {
    source.starts = builtin_starts();
    return;
  }
  std::vector<AssignedLinac> offers;
  for (const JsonNode& item :
       node.is_list() ? node.items(1, kMostModels, "linac models") : std::vector{node}) {
    const AssignedLinac offer = read_offer(item, folder);
    for (const AssignedLinac& other : offers) {
      if (compete(offer, other))
        item.fail(fmt::format("another energy or filter than that of {:?}", other.model.name));
    }
    offers.push_back(offer);
    if (offer.machine || !offer.beams.empty()) {
      source.assigned.push_back(offer);
    } else {
      source.linacs.push_back(offer.model);
    }
  }
}

/// Of a source that is set up, whose models are either all assigned or none.
Json offered_linacs_json(const PlanSource& source) {
  Json json = Json::array();
  for (const AssignedLinac& offer : source.assigned)
    json.push_back({{"beams", offer.beams}, {"model", linac_json(offer.model)}});
  if (!json.empty()) return json;
  for (const LinacModel& model : source.linacs) json.push_back(linac_json(model));
  return json;
}

PlanPlacement read_plan_placement(const JsonNode& node) {
  node.allow_keys({"isocentre_mm", "patient_position"});
  PlanPlacement placement;
  if (node["isocentre_mm"].present()) placement.isocentre = node["isocentre_mm"].vector(kCoordinateRange);
  if (node["patient_position"].present())
    placement.position = static_cast<PatientPosition>(node["patient_position"].choice(kPatientPositionNames));
  return placement;
}

Json placement_json(const PlanPlacement& placement) {
  Json json = Json::object();
  if (placement.isocentre) json["isocentre_mm"] = list(*placement.isocentre);
  if (placement.position) json["patient_position"] = name_of(kPatientPositionNames, *placement.position);
  return json;
}

}  // namespace

PlanSource read_plan_models(const JsonNode& node, const Locator& locator) {
  PlanSource source;
  source.where = node.where();
  if (node["fluence_mode"].present()) source.flattened = node["fluence_mode"].choice(kFluenceModeNames) == 1;
  read_offered_linacs(node["linac"], locator.folder, source);
  return source;
}

PlanSource read_plan_source(const JsonNode& node, const Locator& locator) {
  node.allow_keys(
      {"type", "file", "linac", "beams", "fraction_group", "dose_per", "placement", "bolus", "fluence_mode"});
  PlanSource source = read_plan_models(node, locator);
  source.path = locator.path(node["file"]);
  source.per_fraction = node["dose_per"].present() && node["dose_per"].choice(kDosePerNames) == 1;
  source.bolus_in_phantom = node["bolus"].present() && node["bolus"].choice(kBolusRuleNames) == 1;
  if (node["placement"].present()) source.placement = read_plan_placement(node["placement"]);
  if (node["fraction_group"].present()) source.fraction_group = read_dicom_number(node["fraction_group"]);
  if (node["beams"].present()) source.beams = read_beam_numbers(node["beams"]);
  source.fraction_group_quote = quote(node["fraction_group"]);
  source.beams_quote = quote(node["beams"]);
  source.dose_per_quote = quote(node["dose_per"]);
  return source;
}

Json source_json(const PlanSource& source) {
  Json json{{"type", "plan"}, {"file", path_text(source.path)}, {"linac", offered_linacs_json(source)}};
  if (source.fraction_group) json["fraction_group"] = *source.fraction_group;
  if (!source.beams.empty()) json["beams"] = source.beams;
  json["dose_per"] = name_of(kDosePerNames, source.per_fraction);
  json["bolus"] = name_of(kBolusRuleNames, source.bolus_in_phantom);
  if (source.flattened) json["fluence_mode"] = name_of(kFluenceModeNames, *source.flattened);
  if (source.placement) json["placement"] = placement_json(*source.placement);
  return json;
}

}  // namespace voxgray
