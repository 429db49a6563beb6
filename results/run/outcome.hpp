#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/dose_summary.hpp"
#include "analysis/dvh.hpp"
#include "engine/simulation.hpp"
#include "results/description/description.hpp"
#include "results/run/dvh_tables.hpp"

/// A finished run or merge as one value, from which all of its files are written.
namespace voxgray {

struct Effects;

/// What only the command that made a run knows about it.
struct RunDetails {
  std::uint64_t resumed_histories = 0;  // those that an earlier run had saved
  std::optional<UncertaintyTarget> target{};
  double setup_seconds = 0;             // reading the input, and the engine's own set-up
  std::vector<std::string> warnings{};  // of the command; they follow those of the description
};

/// It owns or shares all that it refers to, so it can still be saved when its Setup and its Simulator are
/// gone.
struct Outcome {
  Description description;
  RunState state;    // the tally, and which histories it holds
  RunResult result;  // with the dose and its parts in the description's unit
  RunDetails details;
  std::optional<DoseSummary> summary;        // none if only gas has a dose
  Dvh dvh;                                   // of the description's structures
  std::vector<std::string> warnings;         // about the dose; they follow those of the details
  std::vector<PartDvh> part_dvhs{};          // for each of the result's parts
  std::shared_ptr<const Effects> effects{};  // null without a radiobiology

  /// Those of the description, of the details and about the dose.
  [[nodiscard]] std::vector<std::string> all_warnings() const;
};

/// Scales the engine's dose, which is in Gy per history, to the description's unit, and works out the
/// summary, the DVHs, the effective doses and the warnings. Throws InputError if the sources' strength makes
/// the dose too large to write.
Outcome analyse(Description description, RunState state, RunResult result, RunDetails details);

/// The quantity, the maximum, the mean uncertainty and the parts' shares, for the terminal and the report
/// alike.
TextRows dose_rows(const Outcome& outcome);

/// In the dose's unit: that of the run's target, or else its prescription. Zero without either.
double isodose_of(const Outcome& outcome);

}  // namespace voxgray
