#include "commands/run/run.hpp"

#include <algorithm>
#include <future>
#include <memory>
#include <vector>

#include "commands/run/one_run.hpp"
#include "core/jobs.hpp"
#include "core/parallel.hpp"

namespace voxgray::commands {

RunEnding run(const CaseInput& input, const RunRequest& request, const RunCallbacks& callbacks) {
  OneRun one_run(request, callbacks);
  const InputScope inputs;
  const ThreadLimit limit(request.simulation.device.threads.value_or(0));
  const Case asked = one_run.requested(load_case(input));
  auto simulator = std::make_unique<Simulator>();
  simulator->start_device(one_run.engine());
  one_run.transport(std::make_shared<const Setup>(set_up(asked)), *simulator);

  // The simulator's memory is free again before the files are written. Cards are slow to clear, and the host
  // has little to gain from that, so they are cleared meanwhile.
  const std::vector<int> gpus = simulator->device(one_run.engine()).gpus;
  if (gpus.empty()) simulator.reset();
  const std::future<void> clearing = in_background([&] {
    simulator.reset();
    if (request.last_use_of_gpus) std::ranges::for_each(gpus, leave_gpu);
  });
  RunEnding ending = one_run.finish(inputs);
  clearing.wait();
  return ending;
}

Publication save(const Finished& finished, const std::filesystem::path& folder,
                 const OutputOptions& options) {
  const InputScope inputs(finished.inputs);
  return RunFolder(folder, options, finished.outcome.description).publish(finished.outcome);
}

}  // namespace voxgray::commands
