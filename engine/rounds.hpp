#pragma once

#include <cstdint>
#include <optional>

#include "core/stopwatch.hpp"
#include "engine/backend/passes.hpp"
#include "engine/simulation.hpp"

namespace voxgray {

/// The loop of a run. In a *round*, each worker of each rank runs one batch of histories, in proportion to
/// its speed. Adding up all the workers' tallies on the leader is a *reduction*, and is done only when
/// needed. Between two rounds the histories done are consecutive, so a run can stop or be saved there.
class Rounds {
 public:
  /// `clock` is that of the time limit.
  Rounds(const Problem& problem, const TransportSettings& settings, const RunControl& control,
         Stopwatch clock, Passes& workers, Ranks& ranks, RunState& state)
      : problem_(problem),
        settings_(settings),
        control_(control),
        clock_(clock),
        workers_(workers),
        ranks_(ranks),
        state_(state) {}

  /// Nothing if the run was abandoned. Either way the leader's state then holds all the histories.
  std::optional<Ending> run();

  /// On the leader, by the measure of the control's target.
  [[nodiscard]] Precision precision() const;

  [[nodiscard]] int reductions() const { return reductions_; }
  [[nodiscard]] double reduction_seconds() const { return reduction_seconds_; }

 private:
  /// What a rank asks of all; the last in this list wins.
  enum class Request : std::uint8_t { kGoOn, kSave, kTimeLimit, kAbandon };

  void begin();
  std::optional<Ending> run_to_an_end();
  Request run_round();
  bool meets_target();
  [[nodiscard]] TallyScale scale() const;
  std::optional<Precision> precision_without_reduction();
  void reduce();
  void save();
  [[nodiscard]] Progress progress() const;

  const Problem& problem_;
  const TransportSettings& settings_;
  const RunControl& control_;
  Stopwatch clock_, transport_, since_saving_;
  Passes& workers_;
  Ranks& ranks_;
  RunState& state_;
  std::uint64_t resumed_ = 0;     // the histories of earlier calls
  std::uint64_t done_ = 0;        // those and the ones run since
  std::uint64_t reduced_ = 0;     // of those, the ones in the leader's tally
  std::uint64_t expected_ = 0;    // at the end, for the progress
  double earlier_seconds_ = 0;    // of transport, in earlier calls
  std::optional<Precision> met_;  // on the leader, once the target is
  int reductions_ = 0;
  double reduction_seconds_ = 0;
};

}  // namespace voxgray
