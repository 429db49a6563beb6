#pragma once

#include <optional>

#include "formats/text/json_node.hpp"
#include "formats/text/json_text.hpp"
#include "physics/nuclide.hpp"
#include "setup/case/dose_unit.hpp"

/// A source's keys `weight` and `strength`, from and to JSON. The readers take the source's own node.
namespace voxgray {

double read_weight(const JsonNode& source);

/// Of a source of one kind of particle. `field_area`, in cm², is a beam's: only that may have a fluence or an
/// air kerma, and only any other source an activity.
Strength read_particle_strength(const JsonNode& source, std::optional<double> field_area = {});

/// Of a nuclide. An activity with neither a duration nor a half-life gives a dose rate. Beside a number of
/// decays, those two only tell when the decays happen.
Strength read_decay_strength(const JsonNode& source, const Nuclide& nuclide);

/// Either key, to be added to the source's object.
Json strength_json(const Strength& strength, bool in_decays);

}  // namespace voxgray
