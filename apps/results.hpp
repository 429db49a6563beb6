#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "apps/commands.hpp"
#include "apps/outcome.hpp"
#include "io/checkpoint.hpp"
#include "io/output_folder.hpp"

/// The output that `run` and `merge` share.
namespace voxgray {

/// Throws InputError for a bad option, which must not wait until after the transport.
RunDetails output_details(const OutputArguments& arguments);

/// About the most that the result takes on disk.
std::uintmax_t result_bytes(const OutputArguments& arguments, const RunDetails& details, std::size_t voxels);

/// Completes the outcome, writes it, and prints its summary.
void publish_results(const OutputFolder& folder, const OutputArguments& arguments, const RunOrigin& origin,
                     const RunState& state, Outcome& outcome);

}  // namespace voxgray
