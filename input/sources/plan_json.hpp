#pragma once

#include <array>
#include <string_view>

#include "input/language/locator.hpp"
#include "setup/case/plan_source.hpp"

/// A source of type "plan", from and to JSON.
namespace voxgray {

/// The words for false and true of a plan's `per_fraction`.
inline constexpr std::array<std::string_view, 2> kDosePerNames{"plan", "fraction"};

PlanSource read_plan_source(const JsonNode& node, const Locator& locator);
/// A source with only what the keys linac and fluence_mode say. The node's other keys are not looked at.
PlanSource read_plan_models(const JsonNode& node, const Locator& locator);

Json source_json(const PlanSource& source);

}  // namespace voxgray
