#pragma once

#include "formats/text/json_text.hpp"
#include "results/run/outcome.hpp"

/// The doses that a run reads at fixed places: a brachytherapy plan's points, and a CTDI phantom's rods.
namespace voxgray {

TextRows point_dose_rows(const Outcome& outcome);
void add_point_doses_to_record(const Outcome& outcome, Json& record);

}  // namespace voxgray
