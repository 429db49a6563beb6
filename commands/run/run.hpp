#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "commands/callbacks.hpp"
#include "commands/run/check.hpp"
#include "commands/run/stopping.hpp"
#include "commands/simulation_options.hpp"
#include "engine/simulation.hpp"
#include "formats/files/input_files.hpp"
#include "results/run/outcome.hpp"
#include "results/run/run_folder.hpp"

/// Simulates an input, into a folder or into memory, from the beginning or from where an earlier run stopped.
namespace voxgray::commands {

inline constexpr WholeOption kFirstHistory{"first_history", 0, Problem::kMaxHistories};

struct FolderOptions {
  std::filesystem::path path;
  OutputOptions files;
  bool resume = false;                     // go on with the folder's run, finished or not, if it has one
  std::optional<double> checkpoint_every;  // seconds; 5 minutes by default
};

struct RunRequest {
  SimulationOptions simulation;
  StopOptions stop;
  std::optional<std::uint64_t> first_history;  // for a job that takes a part of one seed's histories
  std::optional<FolderOptions> folder;         // without one, the result is only returned
  Ranks* ranks = nullptr;  // the processes that share the run; each calls the command with the same request
  /// Nothing in this process will use the cards again, so the run may leave them (see leave_gpu) while it
  /// writes.
  bool last_use_of_gpus = false;
};

/// A result. It needs no Setup or Simulator, so it can be saved at any later time.
struct Finished {
  Outcome outcome;
  InputFiles inputs;          // that it was made from, and that saving it must not replace
  Publication publication{};  // what was written for it, if anything
};

/// The progress callback stopped the run. A folder that keeps checkpoints has one of the histories so far.
struct Abandoned {
  std::uint64_t histories = 0;
};

/// The run is complete, and another rank, the leader, has its result.
struct Contributed {};

using RunEnding = std::variant<Finished, Abandoned, Contributed>;

/// What is known of a run just before its transport.
struct Beginning {
  Prepared prepared;
  std::optional<UncertaintyTarget> target;
  std::uint64_t resumed_histories = 0;
  std::string resumed_backend;
};

/// Only the leading rank gets `warn`, `begin` and `show`.
struct RunCallbacks : Callbacks<Finished> {
  /// The input has been accepted, and the folder is about to be written to. A front that can be interrupted
  /// should from now on stop the run through `progress`, so that no work is lost.
  std::function<void()> point_of_no_return = [] {};
  std::function<void(const Beginning&)> begin = [](const Beginning&) {};
  ProgressCallback progress{};
};

RunEnding run(const CaseInput& input, const RunRequest& request, const RunCallbacks& callbacks = {});

/// Writes a result that was kept in memory, as the folder that `run` would have written.
Publication save(const Finished& finished, const std::filesystem::path& folder, const OutputOptions& options);

}  // namespace voxgray::commands
