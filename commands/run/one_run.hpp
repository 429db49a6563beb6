#pragma once

#include <memory>
#include <optional>

#include "commands/run/run.hpp"
#include "core/stopwatch.hpp"
#include "engine/simulator.hpp"

/// The steps that `run`, `merge` and a Session share. The fronts do not use them.
namespace voxgray::commands {

/// One process's part in one run. Its steps are called once each, in the order given here, within an
/// InputScope. Only the leading rank touches the folder.
class OneRun {
 public:
  /// Applies the guards that need no input, and starts the clock. The arguments must outlive the object.
  OneRun(const RunRequest& request, const RunCallbacks& callbacks);

  [[nodiscard]] const RunOptions& engine() const { return engine_; }

  /// The case with the request's histories and seed, to be set up by the caller.
  [[nodiscard]] Case requested(Case given) const;

  /// Applies the guards that need the input, claims the folder, and runs the histories.
  void transport(std::shared_ptr<const Setup> setup, Simulator& simulator);

  /// Analyses the dose, and writes the folder if there is one.
  RunEnding finish(const InputScope& inputs);

 private:
  [[nodiscard]] const Ranks& ranks() const { return request_.ranks != nullptr ? *request_.ranks : alone_; }
  [[nodiscard]] bool keeps_checkpoints() const {
    return request_.folder && request_.folder->files.checkpoint;
  }
  TransportSettings settings_of_run(const Setup& setup);
  [[nodiscard]] Description description() const;
  [[nodiscard]] RunControl control();
  void claim_folder();
  void publish(Finished& finished);

  const Stopwatch clock_;
  const RunRequest& request_;
  const RunCallbacks& callbacks_;
  const Ranks alone_;
  RunOptions engine_;

  Prepared prepared_;
  RunDetails details_;
  RunState state_;
  std::optional<Description> description_;  // made early only for a folder: it takes a pass over the voxels
  std::optional<RunFolder> folder_;
  std::optional<RunResult> result_;  // none if the run was abandoned
};

/// Analyses a dose, spells the options that its warnings name, and passes those to the front.
Outcome analysed(Description description, RunState state, RunResult result, RunDetails details,
                 const RunCallbacks& callbacks);

}  // namespace voxgray::commands
