#include "commands/run/run.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <optional>

#include "apps/interrupt.hpp"
#include "apps/launcher.hpp"
#include "apps/print_prepared.hpp"
#include "apps/print_result.hpp"
#include "apps/progress_bar.hpp"
#include "apps/shared_flags.hpp"
#include "apps/subcommands.hpp"
#include "apps/terminal.hpp"
#include "core/names.hpp"

namespace voxgray {
namespace {

void add_stop_flags(CommandLine& line, commands::StopOptions& stop) {
  line.value("--uncertainty", "P%", "Run until the mean uncertainty is this; only --histories limits that",
             store(stop.uncertainty, &Typed::percentage));
  line.value("--above", "P%", "Take it over the voxels above this part of the maximum (default: 50%)",
             store(stop.above, &Typed::percentage));
  line.value("--in", "NAME", "Or over the voxels of this structure", store(stop.in_structure));
  line.value("--of-mean", "NAME", "Or take that of this structure's mean dose, or the worst of all",
             store(stop.of_mean));
  line.value("--isodose", "DOSE", "Or over the voxels at this dose (for sealed sources: their prescription)",
             store(stop.isodose, &Typed::number));
  line.value("--time-limit", "TIME", "Stop and write results after 90s, 10min, 1.5h",
             store(stop.time_limit, &Typed::duration));
}

std::string target_text(const UncertaintyTarget& target, const Setup& setup) {
  using Region = UncertaintyTarget::Region;
  const std::string level = fmt::format("{:g} %", 100 * target.uncertainty);
  if (target.region == Region::kAboveThreshold)
    return fmt::format("a mean uncertainty of {} above {:g} % of the maximum", level, 100 * target.threshold);
  if (target.region == Region::kIsodose) {
    return fmt::format("a mean uncertainty of {} on the isodose of {:.4g} {}", level,
                       target.isodose * setup.sources.source_particles.value_or(1),
                       name_of(kDoseUnitNames, setup.sources.unit));
  }
  if (target.region == Region::kAllMeans)
    return fmt::format("an uncertainty of {} in the mean dose of every structure", level);
  const std::string& name = (*setup.problem.structures)[target.structure].name;
  return target.region == Region::kStructureVoxels
             ? fmt::format("a mean uncertainty of {} in the voxels of {}", level, name)
             : fmt::format("an uncertainty of {} in the mean dose of {}", level, name);
}

void print_beginning(const commands::Beginning& beginning, const commands::RunRequest& request) {
  print_prepared(beginning.prepared);
  if (const int count = request.ranks->in_run().count; count > 1)
    print_row("Ranks", fmt::format("{}; the back end is that of the first", count));
  if (beginning.target) print_row("Target", target_text(*beginning.target, *beginning.prepared.setup));
  if (request.stop.time_limit) print_row("Time limit", duration_text(*request.stop.time_limit));
  if (request.folder->resume) {
    print_row("Resumed", beginning.resumed_histories == 0
                             ? "nothing was saved, so from the beginning"
                             : fmt::format("after {} histories on {}", beginning.resumed_histories,
                                           beginning.resumed_backend));
  }
  flush_standard_output();
}

/// Runs with a progress bar, and stops at Ctrl-C.
commands::RunEnding run_on_terminal(const std::filesystem::path& input, const commands::RunRequest& request,
                                    bool quiet) {
  ProgressBar bar(!quiet && request.ranks->leads());
  commands::RunCallbacks callbacks{bar.printing<commands::Finished>([&](const commands::Finished& finished) {
    if (quiet || interrupted()) return;  // after a hang-up there is no terminal
    print_result(finished, request.folder->path);
  })};
  callbacks.point_of_no_return = defer_interrupts;
  if (!quiet)
    callbacks.begin = bar.making_way_for(
        [&](const commands::Beginning& beginning) { print_beginning(beginning, request); });
  callbacks.progress = [&](const Progress& progress) {
    bar.show(progress);
    return !interrupted();
  };
  return commands::run({input}, request, callbacks);
}

void report_ending(const commands::RunEnding& ending, const commands::FolderOptions& folder) {
  if (const auto* abandoned = std::get_if<commands::Abandoned>(&ending)) {
    report_interruption(
        folder.files.checkpoint
            ? fmt::format("{} histories are saved, and --resume goes on from them", abandoned->histories)
            : "nothing was written");
  } else if (interrupted()) {
    report_interruption("the run had finished, and was written");
  }
}

}  // namespace

int run_main(CommandLine& line) {
  std::filesystem::path input;
  commands::RunRequest request;
  commands::FolderOptions& folder = request.folder.emplace();
  bool quiet = false, no_mpi = false;
  add_simulation_flags(line, input, request.simulation);
  add_output_flags(line, folder.path, folder.files, quiet);
  add_stop_flags(line, request.stop);
  line.value("--checkpoint-every", "TIME", "Time between checkpoints (default: 5min)",
             store(folder.checkpoint_every, &Typed::duration));
  line.value("--first-history", "N", "For a job that takes a part of one seed's histories",
             store(request.first_history, commands::kFirstHistory));
  line.flag("--resume", "Go on with the folder's run, finished or not, if it has one", folder.resume);
  line.flag("--no-mpi", "Under mpirun or srun, run on its own", no_mpi);
  line.parse();

  Ranks alone;
  request.ranks = no_mpi ? &alone : &join_ranks();
  request.last_use_of_gpus = request.ranks->in_run().count == 1;  // an MPI library may have uses of its own
  const commands::RunEnding ending = run_on_terminal(input, request, quiet);
  if (request.ranks->leads()) report_ending(ending, folder);
  leave_ranks();
  if (interrupted()) die_of_interrupt();
  const bool ended_by_another_rank = std::holds_alternative<commands::Abandoned>(ending);
  return ended_by_another_rank ? kExitFault : kExitSuccess;
}

}  // namespace voxgray
