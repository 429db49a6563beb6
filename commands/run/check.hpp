#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "commands/callbacks.hpp"
#include "commands/simulation_options.hpp"
#include "engine/memory.hpp"
#include "setup/setup.hpp"

/// Sets an input up as `run` would, and stops short of the transport.
namespace voxgray::commands {

struct CheckOptions {
  SimulationOptions simulation;
  std::optional<std::filesystem::path> maps;  // a folder for each voxel's density and material
  std::optional<std::filesystem::path> json;  // a file for the record
  bool overwrite = false;
};

/// What is about to run, and on what.
struct Prepared {
  std::shared_ptr<const Setup> setup;
  TransportSettings settings;
  DeviceInfo device;
  VarianceReduction variance_reduction = VarianceReduction::kAuto;  // as it was asked for

  [[nodiscard]] MemoryEstimate memory() const;
  /// JSON: the fields of run.json that are known by now, and the memory.
  [[nodiscard]] std::string record() const;
};

Prepared check(const CaseInput& input, const CheckOptions& options,
               const Callbacks<Prepared>& callbacks = {});

}  // namespace voxgray::commands
