#include "commands/run/merge.hpp"

#include <fmt/format.h>

#include "apps/interrupt.hpp"
#include "apps/print_result.hpp"
#include "apps/progress_bar.hpp"
#include "apps/shared_flags.hpp"
#include "apps/subcommands.hpp"
#include "apps/terminal.hpp"

namespace voxgray {

int merge_main(CommandLine& line) {
  commands::MergeRequest request;
  bool quiet = false;
  line.value("RUNS", "DIR", "Their folders", append(request.runs), CommandLine::Count::kAtLeastOne);
  add_output_flags(line, request.folder, request.files, quiet);
  line.value("--input", "FILE", "Their input, if it is needed and the files that it names have moved",
             store(request.input));
  line.parse();

  const auto print = [&](const commands::Finished& finished) {
    if (quiet || interrupted()) return;  // after a hang-up there is no terminal
    const Outcome& outcome = finished.outcome;
    print_row("Histories",
              fmt::format("{}, in a {}", outcome.state.tally.histories, outcome.result.device.name));
    print_result(finished, request.folder);
  };
  {  // so that the bar is wiped before an interrupt ends the program
    ProgressBar bar(!quiet);
    commands::RunCallbacks callbacks{bar.printing<commands::Finished>(print)};
    callbacks.point_of_no_return = defer_interrupts;
    commands::merge(request, callbacks);
  }
  if (interrupted()) die_of_interrupt();
  return kExitSuccess;
}

}  // namespace voxgray
