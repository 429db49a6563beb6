#pragma once

#include <cstdint>

#include "engine/model/settings.hpp"

/// The check that ends every run: the energy that was emitted has either been deposited or escaped.
namespace voxgray {

/// MeV per history. A positron brings, and takes away, 2mc² more than its kinetic energy.
struct EnergyBalance {
  double emitted = 0;
  double deposited = 0;
  double escaped = 0;  // with what capsules and applicators absorb
};

/// What decides how well a run's energies must add up.
struct BalanceScale {
  std::uint64_t histories = 0;
  double history_energy = 0;  // MeV, the most that a history brings
  double unit = 0;            // MeV, of the tally
};

/// How far deposited plus escaped energy may lie from the emitted, in MeV per history.
double balance_tolerance(const EnergyBalance& energy, const TransportSettings& settings, BalanceScale scale);

/// Throws RunFault beyond that tolerance.
void check_balance(const EnergyBalance& energy, const TransportSettings& settings, BalanceScale scale);

}  // namespace voxgray
