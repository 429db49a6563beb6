#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/backend/gpus.hpp"
#include "engine/model/settings.hpp"
#include "engine/ranks.hpp"

/// Chooses what a run is computed on: graphics cards, or threads of the CPU.
namespace voxgray {

enum class BackendChoice : std::uint8_t { kAuto, kCuda, kCpu };

/// How a problem is to be run.
struct RunOptions {
  static constexpr int kMaxThreads = 1024;

  BackendChoice backend = BackendChoice::kAuto;
  int threads = 0;  // of the CPU back end; 0 shares the job's cores among the machine's ranks
  VarianceReduction variance_reduction = VarianceReduction::kAuto;
  /// The numbers of the cards, a worker for each entry; none takes all that are usable. A rank among several
  /// takes one of them.
  std::vector<int> gpus{};
  Ranks* ranks = nullptr;  // the processes that share the run; null for one on its own

  bool operator==(const RunOptions&) const = default;
};

struct DeviceInfo {
  std::string backend;  // "cuda" or "cpu"
  std::string name;     // the cards, or the number of threads and their instruction set
  std::string remark;   // why a GPU was not taken; else empty
  std::vector<int> gpus{};
  int threads = 0;

  bool operator==(const DeviceInfo&) const = default;
};

/// The devices that this process would use. Throws InputError if a GPU is asked for and is not usable.
DeviceInfo choose_device(const RunOptions& options);

}  // namespace voxgray
