#pragma once

#include <string>
#include <vector>

#include "io/activity/activity_recipe.hpp"
#include "io/input.hpp"
#include "io/json_node.hpp"

/// The steps from an activity source's keys to the engine's emitter. All throw InputError.
namespace voxgray {

/// The keys alone; the files wait until there is a phantom.
ActivityRecipe read_activity_keys(const JsonNode& node, const Nuclide& nuclide, const Input& input);

/// What the keys make of the dose.
DoseUnit dose_unit_of(const ActivityRecipe& recipe);

/// Each voxel's Bq at the summary's moment, or its decays or relative weight. Fills in the summary.
VoxelEmitter read_activity_image(ActivityImageRecipe& image, const ActivityRecipe& recipe,
                                 const Nuclide& nuclide, Input& input);

/// "193.2 MBq" for a dose rate, "1.2e+12 decays" for a dose, and else the number.
std::string amount_text(double amount, DoseUnit unit);

}  // namespace voxgray
