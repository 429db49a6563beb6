#pragma once

#include "input/language/locator.hpp"
#include "setup/case/sealed_source.hpp"

/// The sources of brachytherapy, from and to JSON.
namespace voxgray {

SealedSource read_sealed_source(const JsonNode& node, const Locator& locator);
Json source_json(const SealedSource& source);

BrachyPlanSource read_brachy_plan_source(const JsonNode& node, const Locator& locator);
Json source_json(const BrachyPlanSource& source);

}  // namespace voxgray
