#include "commands/run/session.hpp"

#include <utility>

#include "commands/run/one_run.hpp"
#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "engine/sources/traits.hpp"

namespace voxgray::commands {
namespace {

/// Marks a session as running, while it lives.
class Turn {
 public:
  explicit Turn(std::atomic<bool>& running) : running_(running) {
    if (running_.exchange(true))
      throw InputError("the simulator is running already; give each thread a simulator of its own");
  }
  ~Turn() { running_ = false; }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  std::atomic<bool>& running_;
};

}  // namespace

Session::Session(const CaseInput& input, std::optional<int> threads) : arrays_(input.arrays) {
  kThreads.check(threads);
  const InputScope inputs;
  const ThreadLimit limit(threads.value_or(0));
  // Some files are read again by later runs, when the program may have gone to another folder.
  case_ = load_case(input, std::filesystem::current_path());
  Case first = case_;
  first.histories = 1;  // each run brings its own
  setup_ = std::make_shared<const Setup>(set_up(first));
  inputs_ = inputs.files();
}

RunEnding Session::run(const std::optional<OtherSources>& sources, const RunRequest& request,
                       const RunCallbacks& callbacks) {
  const Turn turn(running_);
  OneRun one_run(request, callbacks);
  const InputScope inputs(inputs_);
  const ThreadLimit limit(request.simulation.device.threads.value_or(0));
  one_run.transport(std::make_shared<const Setup>(setup_for(one_run.requested(case_), sources)), simulator_);
  return one_run.finish(inputs);
}

Setup Session::setup_for(Case asked, const std::optional<OtherSources>& sources) const {
  if (sources) {
    Arrays arrays = sources->arrays;
    arrays.insert(arrays_.begin(), arrays_.end());  // keeps the new array of a name that both have
    asked.sources = parse_sources(sources->json, "input", arrays);
  }
  // How often a phase space is recycled follows from the histories. Missing ones are for set_up to refuse.
  if (sources || history_limit(setup_->problem.sources) || !asked.histories) return set_up(asked, *setup_);
  return with_histories(*setup_, *asked.histories, asked.seed);
}

}  // namespace voxgray::commands
