#pragma once

#include <cstdint>
#include <optional>

#include "engine/backend.hpp"
#include "engine/simulation.hpp"

namespace voxgray {

/// Runs the histories in batches of about a tenth of a second, which is short enough for a progress bar, for
/// Ctrl-C and for a display driver's watchdog. Returns the seconds taken, or nothing if `progress` said to
/// stop.
std::optional<double> run_in_batches(Backend& backend, std::uint64_t histories,
                                     const ProgressCallback& progress = {});

}  // namespace voxgray
