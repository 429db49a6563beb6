#include "engine/simulation.hpp"

#include <fmt/format.h>

#include <cmath>
#include <future>

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "core/stopwatch.hpp"
#include "engine/batches.hpp"
#include "engine/cpu/cpu_backend.hpp"
#include "engine/cuda/cuda_backend.hpp"
#include "engine/model.hpp"

namespace voxgray {
namespace {

int thread_count(const RunOptions& options) {
  return options.threads > 0 ? options.threads : core_count();
}

void read_out(const DoseTally& tally, const Model& model, const Phantom& phantom, RunResult& result) {
  const EnergyScale scale = model.view().scale;
  const double per_history =
      1 / (static_cast<double>(scale.units_per_mev) * static_cast<double>(tally.histories));
  result.dose.resize(phantom.voxels.size());
  result.uncertainty.resize(phantom.voxels.size());
  for_each_voxel(phantom.grid, [&](std::size_t index, std::size_t voxel) {
    const VoxelSums& sums = tally.voxels[voxel];
    result.dose[index] =
        static_cast<float>(sums.sum.value() * per_history * kJoulePerMeV / phantom.mass(index));
    result.uncertainty[index] = static_cast<float>(relative_uncertainty(sums, tally.histories));
  });
  result.structure_uncertainties = model.channels().structure_uncertainties(tally);
  result.energy = {tally.emitted.value() * per_history,
                   model.channels().absorbed(tally).value() * per_history,
                   tally.escaped.value() * per_history};
}

void check_balance(const EnergyBalance& energy) {
  if (std::abs(energy.emitted - energy.deposited - energy.escaped) <= 1e-5 * energy.emitted) return;
  throw RunFault(
      fmt::format("energy is not conserved: {:.7g} MeV emitted per history, but {:.7g} deposited and "
                  "{:.7g} escaped; no dose is given",
                  energy.emitted, energy.deposited, energy.escaped));
}

}  // namespace

DeviceInfo choose_device(const RunOptions& options) {
  const int threads = thread_count(options);
  DeviceInfo cpu{"cpu", fmt::format("{} CPU thread{}", threads, threads == 1 ? "" : "s"), ""};
  if (options.backend == BackendChoice::kCpu) return cpu;
  const GpuSearch gpu = find_gpu();
  if (gpu.usable) return {"cuda", gpu.text, ""};
  if (options.backend == BackendChoice::kCuda) {
    throw InputError(fmt::format("--backend cuda: no usable GPU: {}; use --backend cpu or auto", gpu.text));
  }
  cpu.remark = gpu.text;
  return cpu;
}

std::optional<RunResult> simulate(const Problem& problem, const RunOptions& options,
                                  const ProgressCallback& progress) {
  const Stopwatch setup;
  RunResult result;
  result.settings = resolve_settings(problem, options.variance_reduction);
  // The driver takes as long to start as the tables take to build.
  std::future<DeviceInfo> device = std::async(std::launch::async, choose_device, options);
  const Model model(problem, result.settings);
  result.device = device.get();
  const std::unique_ptr<Backend> backend = result.device.backend == "cuda"
                                               ? make_cuda_backend(model)
                                               : make_cpu_backend(model, thread_count(options));
  result.setup_seconds = setup.seconds();

  const std::optional<double> seconds = run_in_batches(*backend, problem.histories, progress);
  if (!seconds) return std::nullopt;
  result.transport_seconds = *seconds;

  const Stopwatch readout;
  result.device_bytes = backend->bytes_held();
  read_out(backend->tally(), model, problem.phantom, result);
  if (result.settings.analogue()) check_balance(result.energy);
  result.readout_seconds = readout.seconds();
  return result;
}

}  // namespace voxgray
