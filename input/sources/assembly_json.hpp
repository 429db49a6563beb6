#pragma once

#include <memory>
#include <vector>

#include "input/language/locator.hpp"
#include "setup/case/sealed_source.hpp"

/// The models of capsules and applicators, from and to JSON. The readers open a model's file, and throw
/// InputError.
namespace voxgray {

/// The name of a built-in model, the name of a model's file, or the model itself.
std::shared_ptr<const CapsuleModel> read_capsule_model(const JsonNode& node, const Locator& locator);
const std::vector<std::shared_ptr<const CapsuleModel>>& builtin_capsules();
/// A built-in one stands by its name.
Json capsule_json(const CapsuleModel& model);

ApplicatorCase read_applicator(const JsonNode& node, const Locator& locator);
Json applicator_json(const Applicator& applicator);

}  // namespace voxgray
