#include "commands/run/check.hpp"

#include <fmt/format.h>

#include "apps/print_prepared.hpp"
#include "apps/progress_bar.hpp"
#include "apps/shared_flags.hpp"
#include "apps/subcommands.hpp"
#include "apps/terminal.hpp"
#include "results/run/phantom_maps.hpp"

namespace voxgray {

int check_main(CommandLine& line) {
  std::filesystem::path input;
  commands::CheckOptions options;
  bool print_record = false;
  add_simulation_flags(line, input, options.simulation);
  line.value("--maps", "DIR", "Write each voxel's density and material to this folder", store(options.maps));
  add_json_flag(line, options.json, print_record);
  line.flag("--overwrite", "Replace earlier maps, or that file", options.overwrite);
  line.parse();

  const auto print = [&](const commands::Prepared& prepared) {
    if (print_record) return fmt::print("{}", prepared.record());
    print_prepared(prepared);
    if (options.maps)
      print_row("Maps", fmt::format("{}: {}", options.maps->string(), fmt::join(kPhantomMapNames, ", ")));
  };
  ProgressBar bar;
  commands::check({input}, options, bar.printing<commands::Prepared>(print));
  return kExitSuccess;
}

}  // namespace voxgray
