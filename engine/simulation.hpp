#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/problem.hpp"
#include "engine/settings.hpp"

namespace voxgray {

enum class BackendChoice : std::uint8_t { kAuto, kCuda, kCpu };

struct RunOptions {
  BackendChoice backend = BackendChoice::kAuto;
  int threads = 0;  // of the CPU back end; 0 takes all cores
  VarianceReduction variance_reduction = VarianceReduction::kAuto;
};

struct DeviceInfo {
  std::string backend;  // "cuda" or "cpu"
  std::string name;     // the card, or the number of threads
  std::string remark;   // why `auto` did not take a GPU; else empty
};

/// The device that a run would use. Throws InputError if CUDA is asked for and no GPU is usable.
DeviceInfo choose_device(const RunOptions& options);

struct Progress {
  std::uint64_t done = 0;
  std::uint64_t total = 0;
  double seconds = 0;  // of transport
};

/// Called between batches, several times a second. Returning false abandons the run.
using ProgressCallback = std::function<bool(const Progress&)>;

/// MeV per history. A positron brings, and takes away, 2mc² more than its kinetic energy.
struct EnergyBalance {
  double emitted = 0;
  double deposited = 0;
  double escaped = 0;
};

struct RunResult {
  std::vector<float> dose;         // Gy per history, on the phantom's grid
  std::vector<float> uncertainty;  // relative standard uncertainty; 1 where nothing was scored
  /// The relative standard uncertainty of each structure's mean dose over its volume, from the histories'
  /// totals.
  std::vector<double> structure_uncertainties;
  EnergyBalance energy;
  TransportSettings settings;
  DeviceInfo device;
  std::size_t device_bytes = 0;  // the most that the back end held
  double setup_seconds = 0;      // tables and device
  double transport_seconds = 0;  // from the first launch until the last history is in the tally
  double readout_seconds = 0;    // from the tally to dose and uncertainty
};

/// Runs all the problem's histories; nothing is returned if `progress` abandoned them. Throws InputError as
/// resolve_settings and choose_device do, and RunFault, also when an analogue run loses energy.
std::optional<RunResult> simulate(const Problem& problem, const RunOptions& options = {},
                                  const ProgressCallback& progress = {});

}  // namespace voxgray
