#include "commands/run/merge.hpp"

#include <fmt/format.h>

#include <utility>

#include "commands/run/one_run.hpp"
#include "core/errors.hpp"
#include "core/phases.hpp"
#include "core/stopwatch.hpp"
#include "results/checkpoint/saved_runs.hpp"

namespace voxgray::commands {
namespace {

namespace fs = std::filesystem;

fs::path saved_run_in(const fs::path& path) {
  if (std::error_code ignored; fs::is_regular_file(path, ignored)) return path;
  if (const auto file = find_saved_run(path)) return *file;
  throw InputError(fmt::format("{}: there is no {} or {}; expected the folder of a run", path.string(),
                               kTallyName, kCheckpointName));
}

}  // namespace

Finished merge(const MergeRequest& request, const RunCallbacks& callbacks) {
  const Phase phase("Merging");
  const Stopwatch clock;
  const InputScope inputs;
  const OutputOptions output = checked(request.files);
  if (request.runs.empty()) throw InputError("there is nothing to merge; expected the folders of runs");
  std::vector<fs::path> files;
  for (const fs::path& run : request.runs) files.push_back(saved_run_in(run));

  auto [description, state, warnings] = plan_merge(files, {request.input, output.has_rtdose()});
  callbacks.warn_of(description.warnings);
  callbacks.warn_of(warnings);
  require_merge_memory(description);
  RunFolder folder(request.folder, output, description);
  add_merged_voxels(files, state);
  const RunDetails details{.setup_seconds = clock.seconds(), .warnings = warnings};

  callbacks.point_of_no_return();
  RunResult result = read_out(description, state);
  result.ending = Ending::kMerge;
  result.device = {state.backend,
                   fmt::format("merge of {} run{}", files.size(), files.size() == 1 ? "" : "s"), ""};
  Finished finished{analysed(description, std::move(state), std::move(result), details, callbacks),
                    inputs.files()};
  folder.publish(finished.outcome, [&](const Publication& publication) {
    finished.publication = publication;
    callbacks.show(finished);
  });
  return finished;
}

}  // namespace voxgray::commands
