#pragma once

#include <cstdint>

#include "engine/model/settings.hpp"

namespace voxgray {

/// The settings of a saved run, given the fingerprint of them that it saved. They are those of a new run,
/// unless it began under the defaults of releases 0.2 to 0.4, which followed every decay's particles as
/// closely as a beam's, and scored kerma in fewer runs. Their physics is today's, so it goes on as it began.
TransportSettings settings_of_saved_run(const Problem& problem, VarianceReduction variance_reduction,
                                        std::uint64_t saved_fingerprint);

}  // namespace voxgray
