#include "engine/rounds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/assert.hpp"
#include "core/errors.hpp"
#include "core/interruption.hpp"
#include "core/phases.hpp"
#include "engine/fingerprint.hpp"

namespace voxgray {

std::optional<Ending> Rounds::run() {
  VOXGRAY_ASSERT(state_.streams.size() == 1 && state_.streams[0].seed == problem_.seed);
  begin();
  const std::optional<Ending> ending = run_to_an_end();
  reduce();
  if (!ending) save();
  return ending;
}

Precision Rounds::precision() const {
  return met_ ? *met_ : measure_precision(*control_.target, problem_, state_.tally, scale());
}

/// In a thin voxel, the rare large deposits are those of electrons set free at about the lowest cutoff.
TallyScale Rounds::scale() const {
  const auto units_per_mev = static_cast<double>(state_.units_per_mev);
  return {done_, settings_.gas_electron_cutoff * units_per_mev, units_per_mev};
}

/// While one card holds all the histories, it can pick the entries that count.
std::optional<Precision> Rounds::precision_without_reduction() {
  using enum UncertaintyTarget::Region;
  const UncertaintyTarget& target = *control_.target;
  if (ranks_.in_run().count > 1 || reduced_ > 0 || target.region == kStructureVoxels) return std::nullopt;
  if (target.region == kStructureMean || target.region == kAllMeans) {
    const auto channels = workers_.channels();
    if (!channels) return std::nullopt;
    return precision_of_means(target, problem_, *channels, scale());
  }
  const bool on_isodose = target.region == kIsodose;
  const auto high_doses =
      workers_.high_doses({.least_density = UncertaintyTarget::kMinDensity,
                           .threshold = on_isodose ? 0 : target.threshold,
                           .level = on_isodose ? isodose_floor(target, problem_, scale()) : 0});
  if (!high_doses) return std::nullopt;
  return measure_precision(target, problem_, *high_doses, scale());
}

void Rounds::begin() {
  resumed_ = done_ = reduced_ = ranks_.gather(state_.tally.histories).front();
  const std::uint64_t target = control_.target ? fingerprint(*control_.target) : 0;
  if (target != state_.target || state_.next_test < done_)
    state_.next_test = std::max(done_, UncertaintyTarget::kFirstTest);
  state_.target = target;
  state_.next_test = ranks_.gather(state_.next_test).front();
  expected_ = control_.target ? state_.next_test : problem_.histories;
  earlier_seconds_ = state_.seconds;
  transport_ = since_saving_ = {};
}

std::optional<Ending> Rounds::run_to_an_end() {
  for (Request request = Request::kGoOn;; request = run_round()) {
    if (control_.target && done_ == state_.next_test && meets_target()) return Ending::kUncertainty;
    if (done_ >= problem_.histories) return Ending::kHistories;
    if (request == Request::kAbandon) return std::nullopt;
    if (request == Request::kTimeLimit) return Ending::kTimeLimit;
    if (request == Request::kSave) {
      reduce();
      save();
    }
  }
}

Rounds::Request Rounds::run_round() {
  check_for_interruption();
  const std::vector<std::uint64_t> capacities = ranks_.gather(workers_.capacity());
  const std::uint64_t end = std::min(problem_.histories, control_.target ? state_.next_test : UINT64_MAX);
  const HistoryRange range{state_.streams[0].first + done_,
                           std::min(end - done_, std::reduce(capacities.begin(), capacities.end()))};
  workers_.run(share_of(range, capacities, ranks_.in_run().index));
  done_ += range.count;

  Request request = Request::kGoOn;
  if (ranks_.leads() && since_saving_.seconds() >= control_.save_interval) request = Request::kSave;
  if (clock_.seconds() >= control_.time_limit) request = Request::kTimeLimit;
  if (control_.progress && !control_.progress(progress())) request = Request::kAbandon;
  request = static_cast<Request>(std::ranges::max(ranks_.gather(static_cast<std::uint64_t>(request))));
  state_.seconds = earlier_seconds_ + transport_.seconds();
  return request;
}

bool Rounds::meets_target() {
  std::optional<Precision> found = precision_without_reduction();
  if (!found) reduce();
  if (!found && ranks_.leads()) found = precision();
  const double own = found ? found->excess_over(control_.target->uncertainty) : 0;
  const auto excess = std::bit_cast<double>(ranks_.gather(std::bit_cast<std::uint64_t>(own)).front());
  if (excess <= 1) {
    met_ = found;
    return true;
  }
  state_.next_test = next_test(done_, excess);
  expected_ = std::max(histories_needed(done_, excess), state_.next_test);
  return false;
}

void Rounds::reduce() {
  const Phase phase("Adding up the tally");
  if (reduced_ == done_) return;
  const Stopwatch stopwatch;
  DoseTally& tally = state_.tally;
  workers_.hand_over(tally);
  ranks_.add_up(tally);
  if (!ranks_.leads()) {
    tally = {};
  } else if (tally.histories != done_) {
    throw RunFault(fmt::format("the tally has {} of {} histories; no dose is given", tally.histories, done_));
  }
  state_.streams[0].count = reduced_ = done_;
  ++reductions_;
  reduction_seconds_ += stopwatch.seconds();
}

void Rounds::save() {
  if (ranks_.leads() && control_.save) control_.save(state_);
  since_saving_ = {};
}

Progress Rounds::progress() const {
  const double seconds = transport_.seconds();
  const double left = std::max(control_.time_limit - clock_.seconds(), 0.0);
  const double in_time = static_cast<double>(done_ - resumed_) * left / seconds;
  const auto planned = static_cast<double>(std::min(expected_, problem_.histories) - done_);
  return {done_, done_ + static_cast<std::uint64_t>(std::min(planned, in_time)), seconds, resumed_};
}

}  // namespace voxgray
