#include "input/sources/plan_json.hpp"

#include <array>
#include <cstdint>

#include "core/names.hpp"
#include "geometry/limits.hpp"
#include "input/language/values.hpp"
#include "input/sources/linac_file.hpp"

namespace voxgray {
namespace {

// The words for false and true of PlanSource::per_fraction and PlanSource::bolus_in_phantom.
constexpr std::array<std::string_view, 2> kDosePerNames{"plan", "fraction"};
constexpr std::array<std::string_view, 2> kBolusRuleNames{"refuse", "in_phantom"};

/// The number of a beam or of a fraction group.
int read_dicom_number(const JsonNode& node) {
  return static_cast<int>(node.whole_number(0, INT32_MAX));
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

PlanSource read_plan_source(const JsonNode& node, const Locator& locator) {
  node.allow_keys({"type", "file", "linac", "beams", "fraction_group", "dose_per", "placement", "bolus"});
  PlanSource source;
  source.where = node.where();
  source.path = locator.path(node["file"]);
  source.per_fraction = node["dose_per"].present() && node["dose_per"].choice(kDosePerNames) == 1;
  source.bolus_in_phantom = node["bolus"].present() && node["bolus"].choice(kBolusRuleNames) == 1;
  if (node["placement"].present()) source.placement = read_plan_placement(node["placement"]);
  source.linacs = read_linacs(node["linac"], locator.folder);
  source.known_mlcs = builtin_mlcs();
  if (node["fraction_group"].present()) source.fraction_group = read_dicom_number(node["fraction_group"]);
  if (node["beams"].present()) {
    for (const JsonNode& item : node["beams"].items(1, PlanSource::kMaxBeams, "beam numbers"))
      source.beams.push_back(read_dicom_number(item));
  }
  source.fraction_group_quote = quote(node["fraction_group"]);
  source.beams_quote = quote(node["beams"]);
  source.dose_per_quote = quote(node["dose_per"]);
  return source;
}

Json source_json(const PlanSource& source) {
  Json json{{"type", "plan"}, {"file", path_text(source.path)}};
  for (const LinacModel& model : source.linacs) json["linac"].push_back(linac_json(model));
  if (source.fraction_group) json["fraction_group"] = *source.fraction_group;
  if (!source.beams.empty()) json["beams"] = source.beams;
  json["dose_per"] = name_of(kDosePerNames, source.per_fraction);
  json["bolus"] = name_of(kBolusRuleNames, source.bolus_in_phantom);
  if (source.placement) json["placement"] = placement_json(*source.placement);
  return json;
}

}  // namespace voxgray
