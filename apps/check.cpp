#include <fmt/format.h>

#include <filesystem>

#include "apps/commands.hpp"
#include "apps/describe.hpp"
#include "core/errors.hpp"
#include "io/ct/phantom_maps.hpp"
#include "io/files.hpp"
#include "io/output_folder.hpp"

namespace voxgray {
namespace {

namespace fs = std::filesystem;

void publish_maps(const fs::path& folder, bool overwrite, const Problem& problem) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    throw InputError(fmt::format("{}: cannot make this folder: {}", folder.string(), error.message()));
  // They would pass for the maps of that run.
  if (fs::exists(folder / kRunRecordName, error))
    throw InputError(fmt::format("{} holds a run's result; choose another folder", folder.string()));
  for (const std::string_view name : kPhantomMapNames) check_output_file(folder / name, overwrite);
  const StagingFolder staging(folder);
  write_phantom_maps(staging.path(), problem);
  for (const std::string_view name : kPhantomMapNames) sync_file(staging.path() / name);
  for (const std::string_view name : kPhantomMapNames) fs::rename(staging.path() / name, folder / name);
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
  if (!arguments.maps.empty())
    print_row("Maps", fmt::format("{}: {}", arguments.maps, fmt::join(kPhantomMapNames, ", ")));
  return kExitSuccess;
}

}  // namespace voxgray
