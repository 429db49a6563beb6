#pragma once

#include "engine/devices.hpp"
#include "formats/text/json_text.hpp"
#include "results/description/description.hpp"

/// The fields of run.json that are known before any history is run. The records of a check and of a matrix
/// consist of them too.
namespace voxgray {

Json settings_json(const TransportSettings& settings, VarianceReduction variance_reduction);

/// The caller's own fields follow.
Json prepared_record(int format_version, const Description& description, const DeviceInfo& device);

}  // namespace voxgray
