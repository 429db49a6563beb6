#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <variant>

#include "geometry/grid.hpp"
#include "results/dose/dose_file.hpp"
#include "results/dose/dose_origin.hpp"
#include "results/run/outcome.hpp"

namespace voxgray::commands {

/// A dose in memory. It borrows its arrays for the length of a command.
struct DoseArrays {
  std::string name;  // for messages
  Grid grid;
  std::span<const float> dose;
  std::span<const float> uncertainty{};  // relative; empty if it is not known
  std::string unit{};                    // empty likewise
  /// The run that it came from, if any. That tells whom and what it is the dose of, and gives no number.
  const Outcome* run = nullptr;
};

/// A dose to compare or to draw DVHs from: a path as read_sourced_dose takes it, or arrays.
using DoseInput = std::variant<std::filesystem::path, DoseArrays>;

/// An array's values may be any finite numbers here, as a CT's are. Throws InputError.
Volume volume_of(const DoseArrays& arrays);

/// Arrays are held to the rules of files. Throws InputError.
SourcedDose load_dose(const DoseInput& input);

}  // namespace voxgray::commands
