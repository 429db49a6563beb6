#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "apps/command_line.hpp"
#include "commands/simulation_options.hpp"
#include "results/run/run_folder.hpp"

/// The flags that several subcommands have.
namespace voxgray {

/// --backend, --threads and --gpus.
void add_device_flags(CommandLine& line, commands::DeviceOptions& device);

/// --seed and --variance-reduction.
void add_transport_flags(CommandLine& line, std::optional<std::uint64_t>& seed,
                         VarianceReduction& variance_reduction);

/// INPUT, the device's flags, --histories, --seed and --variance-reduction.
void add_simulation_flags(CommandLine& line, std::filesystem::path& input,
                          commands::SimulationOptions& options);

/// --output, and those that say which files a run's folder gets.
void add_output_flags(CommandLine& line, std::filesystem::path& folder, OutputOptions& options, bool& quiet);

void add_dicom_bits_flag(CommandLine& line, std::optional<int>& bits);

/// --json, which sets `file`, or `to_terminal` for "-".
void add_json_flag(CommandLine& line, std::optional<std::filesystem::path>& file, bool& to_terminal);

/// Stores a whole number of that range.
template <class Integer>
CommandLine::Take store(std::optional<Integer>& target, const commands::WholeOption& range) {
  return [&target, range](const Typed& typed) { target = static_cast<Integer>(range.parse(typed.text)); };
}

}  // namespace voxgray
