#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/stopping.hpp"
#include "setup/setup.hpp"

/// The options that end a run before its last history.
namespace voxgray::commands {

struct StopOptions {
  /// The relative standard uncertainty to reach. The input's histories then give way, and only the option
  /// `histories` limits the run. At most one of the next three, or `isodose`, says where it is measured.
  std::optional<double> uncertainty;
  std::optional<double> above;              // the mean over the voxels above this part of the maximum; 0.5
  std::optional<std::string> in_structure;  // the mean over this structure's voxels
  std::optional<std::string> of_mean;       // that of this structure's mean dose, or the worst of "all"

  std::optional<double> time_limit;  // seconds from the call, set-up included
  /// The mean over the voxels that have this dose, in the run's unit; for sealed sources, their prescription.
  std::optional<double> isodose;
};

/// The guards that need no input, and so come before it is read.
void check_options(const StopOptions& options);
void check_duration(std::string_view name, std::optional<double> seconds);

/// Throws InputError if the problem has no voxel in which the uncertainty could be measured.
std::optional<UncertaintyTarget> uncertainty_target(const StopOptions& options, const Setup& setup);

}  // namespace voxgray::commands
