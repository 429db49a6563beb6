#include "results/verify/limits_json.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace voxgray {
namespace {

struct CriterionKey {
  std::string_view name;
  double CheckLimits::* member;
  double unit;  // the key's, in those of CheckLimits
  Range range;
};

struct LimitsKey {
  std::string_view name;
  Limits CheckLimits::* member;
  double unit;
  Range range;
  bool lower = false;  // they are lower limits
};

/// The least values refuse a fraction that was meant as per cent.
constexpr Range kDoseRange{0.5, 50}, kPassRateRange{1, 100};

constexpr std::array<CriterionKey, 3> kCriteria{
    {{"gamma_dose_percent", &CheckLimits::gamma_dose, 0.01, {0.5, 20}},
     {"gamma_distance_mm", &CheckLimits::gamma_distance, 1, {0.5, 10}},
     {"gamma_threshold_percent", &CheckLimits::gamma_threshold, 0.01, {1, 90}}}};

constexpr std::array<LimitsKey, 10> kLimits{
    {{"pass_rate_percent", &CheckLimits::pass_rate, 0.01, kPassRateRange, true},
     {"structure_pass_rate_percent", &CheckLimits::structure_pass_rate, 0.01, kPassRateRange, true},
     {"target_mean_percent", &CheckLimits::target_mean, 0.01, kDoseRange},
     {"target_d95_percent", &CheckLimits::target_d95, 0.01, kDoseRange},
     {"organ_percent", &CheckLimits::organ, 0.01, kDoseRange},
     {"beam_percent", &CheckLimits::beam, 0.01, kDoseRange},
     {"shift_mm", &CheckLimits::shift, 1, {0.2, 20}},
     {"region_cm3", &CheckLimits::region, 1000, {0.01, 1e5}},
     {"shadow_percent", &CheckLimits::shadow, 0.01, kDoseRange},
     {"point_percent", &CheckLimits::point, 0.01, kDoseRange}}};

/// Both must be given, as one of them with the other's default would seldom be what was meant.
Limits read_limits(const JsonNode& node, const LimitsKey& key) {
  node.allow_keys({"tolerance", "action"});
  const double tolerance = node["tolerance"].number(key.range), action = node["action"].number(key.range);
  if (key.lower ? action > tolerance : action < tolerance)
    node["action"].fail(
        fmt::format("{} the tolerance of {:g}", key.lower ? "at most" : "at least", tolerance));
  return {tolerance * key.unit, action * key.unit};
}

/// Without the digits that the change of unit brings.
double in_unit(double value, double unit) {
  return std::round(1e9 * value / unit) / 1e9;
}

}  // namespace

CheckLimits read_check_limits(const JsonNode& node, CheckLimits limits) {
  if (!node.present()) return limits;
  JsonNode::Names names;
  for (const CriterionKey& key : kCriteria) names.push_back(key.name);
  for (const LimitsKey& key : kLimits) names.push_back(key.name);
  node.allow_keys(names);
  for (const CriterionKey& key : kCriteria) {
    if (const auto value = node[key.name].optional_number(key.range)) limits.*key.member = *value * key.unit;
  }
  for (const LimitsKey& key : kLimits) {
    if (node[key.name].present()) limits.*key.member = read_limits(node[key.name], key);
  }
  return limits;
}

Json check_limits_json(const CheckLimits& limits) {
  Json json;
  for (const CriterionKey& key : kCriteria) json[key.name] = in_unit(limits.*key.member, key.unit);
  for (const LimitsKey& key : kLimits) {
    const Limits& pair = limits.*key.member;
    json[key.name] = {{"tolerance", in_unit(pair.tolerance, key.unit)},
                      {"action", in_unit(pair.action, key.unit)}};
  }
  return json;
}

}  // namespace voxgray
