#include "input/sources/strength_json.hpp"

#include <fmt/format.h>

#include "analysis/time_activity.hpp"
#include "geometry/limits.hpp"
#include "input/sources/nuclide_json.hpp"

namespace voxgray {
namespace {

/// The number of particles that the source emits in all.
double read_particles(const JsonNode& node, std::optional<double> field_area) {
  if (node["fluence_per_cm2"].present()) {
    node.allow_keys({"fluence_per_cm2"});
    if (!field_area) node["fluence_per_cm2"].fail("particles or an activity: only a beam has a fluence");
    return node["fluence_per_cm2"].number(kStrengthRange) * *field_area;
  }
  if (node["air_kerma_mGy"].present()) {
    if (!field_area) node["air_kerma_mGy"].fail("particles or an activity: only a beam has an air kerma");
    return 1;  // until set-up has worked them out
  }
  if (!node["activity_Bq"].present()) {
    node.allow_keys({"particles", "fluence_per_cm2", "activity_Bq", "air_kerma_mGy"});
    return node["particles"].number(kStrengthRange);
  }
  node.allow_keys({"activity_Bq", "particles_per_decay", "duration_s", "half_life_s"});
  if (field_area) node["activity_Bq"].fail("particles or a fluence: a beam takes only a part of the decays");
  const double activity = node["activity_Bq"].number(kStrengthRange);
  const double duration = node["duration_s"].number(kTimeRange);
  const std::optional<double> half_life = node["half_life_s"].optional_number(kTimeRange);
  const double decays =
      activity * (half_life ? decays_per_becquerel(decay_rate(*half_life), duration) : duration);
  return decays * node["particles_per_decay"].number({1e-9, 1000});
}

Strength read_decays(const JsonNode& node, const Nuclide& nuclide) {
  const bool has_activity = node["activity_Bq"].present();
  node.allow_keys(has_activity ? JsonNode::Names{"activity_Bq", "duration_s", "half_life_s", "time_s"}
                               : JsonNode::Names{"decays", "activity_Bq", "duration_s", "half_life_s"});
  Strength strength{node[has_activity ? "activity_Bq" : "decays"].number(kStrengthRange), DoseUnit::kGray};
  strength.duration = node["duration_s"].optional_number(kTimeRange);
  strength.half_life = read_half_life(node["half_life_s"], nuclide);
  if (strength.duration && !strength.half_life) strength.half_life = nuclide.half_life;
  if (!has_activity) return strength;

  if (strength.half_life) {
    if (node["time_s"].present())
      node["time_s"].fail("none beside half_life_s or duration_s, with which activity_Bq is the initial one");
    strength.histories *= decays_per_becquerel(decay_rate(*strength.half_life), strength.duration);
  } else {
    strength.unit = DoseUnit::kGrayPerSecond;
    strength.time = node["time_s"].optional_number({0, kTimeRange.max});
  }
  return strength;
}

/// The weight, or what `read` makes of the strength. `counted` names what that counts.
Strength read_weight_or_strength(const JsonNode& source, std::string_view counted, auto read) {
  const JsonNode node = source["strength"];
  if (!node.present()) return {read_weight(source), DoseUnit::kPerHistory};
  if (source["weight"].present()) source["weight"].fail("either weight or strength, not both");
  const Strength strength = read(node);
  if (strength.histories < kStrengthRange.min || strength.histories > kStrengthRange.max) {
    node.fail(fmt::format("what comes to {:g} to {:g} {}, not {:g}", kStrengthRange.min, kStrengthRange.max,
                          counted, strength.histories));
  }
  return strength;
}

}  // namespace

double read_weight(const JsonNode& source) {
  return source["weight"].optional_number({1e-12, 1e15}).value_or(1);
}

Strength read_particle_strength(const JsonNode& source, std::optional<double> field_area) {
  return read_weight_or_strength(source, "particles", [&](const JsonNode& node) {
    return Strength{read_particles(node, field_area), DoseUnit::kGray};
  });
}

Strength read_decay_strength(const JsonNode& source, const Nuclide& nuclide) {
  return read_weight_or_strength(source, "decays",
                                 [&](const JsonNode& node) { return read_decays(node, nuclide); });
}

Json strength_json(const Strength& strength, bool in_decays) {
  if (strength.unit == DoseUnit::kPerHistory) return {{"weight", strength.histories}};
  const char* nuclide_key = strength.unit == DoseUnit::kGray ? "decays" : "activity_Bq";
  Json json{{in_decays ? nuclide_key : "particles", strength.histories}};
  if (strength.half_life) json["half_life_s"] = *strength.half_life;
  if (strength.duration) json["duration_s"] = *strength.duration;
  if (strength.time) json["time_s"] = *strength.time;
  return {{"strength", json}};
}

}  // namespace voxgray
