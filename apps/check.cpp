#include <fmt/format.h>

#include <filesystem>

#include "apps/commands.hpp"
#include "apps/describe.hpp"
#include "apps/run_rules.hpp"
#include "core/errors.hpp"
#include "io/ct/phantom_maps.hpp"
#include "io/output_folder.hpp"

namespace voxgray {
namespace {

namespace fs = std::filesystem;

void publish_maps(const fs::path& folder, bool overwrite, const Problem& problem) {
  // They would pass for the maps of that run.
  if (std::error_code ignored; fs::exists(folder / kRunRecordName, ignored))
    throw InputError(fmt::format("{} holds a run's result; choose another folder", folder.string()));
  const std::size_t bytes = kPhantomMapNames.size() * sizeof(float) * problem.phantom.grid.voxel_count();
  OutputFolder(folder, overwrite, bytes, {kPhantomMapNames.begin(), kPhantomMapNames.end()})
      .publish([&](const fs::path& staging) { write_phantom_maps(staging, problem); });
}

}  // namespace

int check_command(const CheckArguments& arguments) {
  const RunOptions options = run_options(arguments.flags);
  const Input input = read_input(arguments.input, input_overrides(arguments.flags));
  print_warnings(input);
  const TransportSettings settings = resolve_settings(input, options.variance_reduction);
  const DeviceInfo device = choose_device(options);
  if (!arguments.maps.empty()) publish_maps(arguments.maps, arguments.overwrite, input.problem);
  print_plan(input, settings, device);
  print_memory(input, device);
  if (!arguments.maps.empty())
    print_row("Maps", fmt::format("{}: {}", arguments.maps, fmt::join(kPhantomMapNames, ", ")));
  return kExitSuccess;
}

}  // namespace voxgray
