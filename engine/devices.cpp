#include "engine/devices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "engine/cpu/instruction_set.hpp"

namespace voxgray {
namespace {

/// Looking at a card takes memory on it, so a rank looks only at its own.
std::vector<int> candidates(const RunOptions& options) {
  std::vector<int> numbers = options.gpus;
  if (numbers.empty()) {
    numbers.resize(std::max(gpu_count(), 1));  // without any, the first tells why
    std::iota(numbers.begin(), numbers.end(), 0);
  }
  if (options.ranks == nullptr || options.ranks->in_run().count == 1) return numbers;
  return {numbers[options.ranks->on_machine().index % numbers.size()]};
}

DeviceInfo find_gpus(const RunOptions& options) {
  const std::vector<int> numbers = candidates(options);
  std::vector<GpuSearch> found(numbers.size());
  for_each_in_parallel(numbers.size(), [&](std::size_t i) { found[i] = find_gpu(numbers[i]); });
  DeviceInfo device{"cuda", "", ""};
  std::vector<std::string> names;
  std::vector<std::string> reasons;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (found[i].usable) {
      device.gpus.push_back(numbers[i]);
      names.push_back(found[i].text);
    } else if (options.gpus.empty()) {
      reasons.push_back(found[i].text);
    } else {
      throw InputError(fmt::format("`gpus`: GPU {} is not usable: {}", numbers[i], found[i].text));
    }
  }
  const bool alike = names.size() > 1 && std::ranges::count(names, names[0]) == std::ssize(names);
  device.name =
      alike ? fmt::format("{} x {}", names.size(), names[0]) : fmt::to_string(fmt::join(names, ", "));
  device.remark = fmt::to_string(fmt::join(reasons, "; "));
  return device;
}

int default_threads(const Ranks* ranks) {
  if (ranks == nullptr || ranks->in_run().count == 1) return std::min(core_count(), RunOptions::kMaxThreads);
  const int share =
      std::min({core_count(), ranks->core_share(), core_allowance() / ranks->on_machine().count});
  return std::clamp(share, 1, RunOptions::kMaxThreads);
}

}  // namespace

DeviceInfo choose_device(const RunOptions& options) {
  const int threads = options.threads > 0 ? options.threads : default_threads(options.ranks);
  const std::string name = fmt::format("{} CPU thread{} ({})", threads, threads == 1 ? "" : "s",
                                       name_of(choose_instruction_set()));
  DeviceInfo cpu{"cpu", name, "", {}, threads};
  if (options.backend == BackendChoice::kCpu) return cpu;
  DeviceInfo cuda = find_gpus(options);
  if (!cuda.gpus.empty()) return cuda;
  if (options.backend == BackendChoice::kCuda) {
    throw InputError(
        fmt::format("`backend` cuda: no usable GPU: {}; use `backend` cpu or auto", cuda.remark));
  }
  cpu.remark = cuda.remark;
  return cpu;
}

}  // namespace voxgray
