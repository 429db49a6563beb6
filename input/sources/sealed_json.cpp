#include "input/sources/sealed_json.hpp"

#include <cstdint>

#include "core/names.hpp"
#include "geometry/limits.hpp"
#include "input/language/values.hpp"
#include "input/sources/assembly_json.hpp"
#include "input/sources/plan_json.hpp"
#include "input/sources/strength_json.hpp"

namespace voxgray {
namespace {

/// A kind's own keys, and those of an Implant.
Implant read_implant(const JsonNode& node, const Locator& locator, JsonNode::Names keys) {
  constexpr std::size_t kMaxApplicators = 200;
  keys.insert(keys.end(), {"type", "model", "applicators", "in_water", "prescription_Gy"});
  node.allow_keys(keys);
  Implant implant{.in_water = node["in_water"].present() && node["in_water"].flag(),
                  .prescription = node["prescription_Gy"].optional_number({1e-6, 1e6})};
  if (!node["applicators"].present()) return implant;
  for (const JsonNode& item : node["applicators"].items(0, kMaxApplicators, "applicators"))
    implant.applicators.push_back(read_applicator(item, locator));
  return implant;
}

void add_implant(const Implant& implant, Json& json) {
  for (const ApplicatorCase& each : implant.applicators)
    json["applicators"].push_back(applicator_json(each.applicator));
  if (implant.in_water) json["in_water"] = true;
  if (implant.prescription) json["prescription_Gy"] = *implant.prescription;
}

/// An activity is not taken: a certificate states an apparent one, which is not what the capsule holds.
void read_sealed_strength(const JsonNode& source_node, SealedSource& source) {
  const JsonNode node = source_node["strength"];
  source.strength = {read_weight(source_node), DoseUnit::kPerHistory};
  if (!node.present()) return;
  if (source_node["weight"].present()) source_node["weight"].fail("either weight or strength, not both");
  if (node["activity_Bq"].present())
    node["activity_Bq"].fail("air_kerma_U, as an activity may be the apparent one or that in the capsule");
  if (node["decays"].present()) {
    node.allow_keys({"decays"});
    source.strength = {node["decays"].number(kStrengthRange), DoseUnit::kGray};
    return;
  }
  node.allow_keys({"air_kerma_U", "duration_s", "permanent", "decays"});
  source.air_kerma_strength = node["air_kerma_U"].number({1e-6, 1e7});
  source.strength.duration = node["duration_s"].optional_number(kTimeRange);
  const bool is_permanent = node["permanent"].present() && node["permanent"].flag();
  if (is_permanent && source.strength.duration) node["duration_s"].fail("none for a permanent implant");
  const bool has_end = is_permanent || source.strength.duration;
  source.strength.unit = has_end ? DoseUnit::kGray : DoseUnit::kGrayPerSecond;
  if (has_end) source.strength.half_life = source.model->nuclide.data.half_life;
}

Json sealed_strength_json(const SealedSource& source) {
  if (!source.air_kerma_strength) return strength_json(source.strength, /*in_decays=*/true);
  Json json{{"air_kerma_U", *source.air_kerma_strength}};
  if (source.strength.duration) {
    json["duration_s"] = *source.strength.duration;
  } else if (source.unit() == DoseUnit::kGray) {
    json["permanent"] = true;
  }
  return {{"strength", json}};
}

}  // namespace

SealedSource read_sealed_source(const JsonNode& node, const Locator& locator) {
  SealedSource source;
  source.where = node.where();
  source.implant = read_implant(node, locator, {"position_mm", "direction", "weight", "strength"});
  source.model = read_capsule_model(node["model"], locator);
  source.pose = {node["position_mm"].vector(kCoordinateRange), read_direction(node["direction"])};
  read_sealed_strength(node, source);
  if (source.implant.prescription && source.unit() != DoseUnit::kGray)
    node["prescription_Gy"].fail("none unless the strength gives a dose in Gy");
  return source;
}

Json source_json(const SealedSource& source) {
  Json json{{"type", "sealed"},
            {"model", capsule_json(*source.model)},
            {"position_mm", list(source.pose.position)},
            {"direction", list(source.pose.direction)}};
  json.update(sealed_strength_json(source));
  add_implant(source.implant, json);
  return json;
}

BrachyPlanSource read_brachy_plan_source(const JsonNode& node, const Locator& locator) {
  BrachyPlanSource source;
  source.where = node.where();
  // A linac is absent here, but is what a misspelt key may have meant.
  source.implant = read_implant(node, locator,
                                {"file", "linac", "fraction_group", "dose_per", "placement", "direction",
                                 "decay_days", "decay_in_treatment"});
  source.path = locator.path(node["file"]);
  if (node["model"].present()) source.model = read_capsule_model(node["model"], locator);
  source.known_models = builtin_capsules();
  if (node["fraction_group"].present())
    source.fraction_group = static_cast<int>(node["fraction_group"].whole_number(0, INT32_MAX));
  source.fraction_group_quote = quote(node["fraction_group"]);
  source.per_fraction = node["dose_per"].present() && node["dose_per"].choice(kDosePerNames) == 1;
  if (node["direction"].present()) source.direction = read_direction(node["direction"]);
  if (const JsonNode placement = node["placement"]; placement.present()) {
    placement.allow_keys({"shift_mm"});
    source.shift = placement["shift_mm"].present() ? placement["shift_mm"].vector(kCoordinateRange) : Vec3d{};
  }
  source.decay_days = node["decay_days"].optional_number({-365, 3650}).value_or(0);
  if (node["decay_in_treatment"].present()) source.decays_in_treatment = node["decay_in_treatment"].flag();
  return source;
}

Json source_json(const BrachyPlanSource& source) {
  Json json{{"type", "plan"}, {"file", path_text(source.path)}};
  if (source.model) json["model"] = capsule_json(*source.model);
  if (source.fraction_group) json["fraction_group"] = *source.fraction_group;
  json["dose_per"] = name_of(kDosePerNames, source.per_fraction);
  if (source.direction) json["direction"] = list(*source.direction);
  if (source.shift) json["placement"] = {{"shift_mm", list(*source.shift)}};
  if (source.decay_days != 0) json["decay_days"] = source.decay_days;
  if (source.decays_in_treatment) json["decay_in_treatment"] = *source.decays_in_treatment;
  add_implant(source.implant, json);
  return json;
}

}  // namespace voxgray
