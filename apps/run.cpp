#include <fmt/format.h>

#include <chrono>
#include <filesystem>
#include <optional>

#include "analysis/dose_summary.hpp"
#include "apps/commands.hpp"
#include "apps/describe.hpp"
#include "apps/interrupt.hpp"
#include "apps/progress_bar.hpp"
#include "io/files.hpp"
#include "io/image_file.hpp"
#include "io/output_folder.hpp"
#include "io/run_record.hpp"

namespace voxgray {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::optional<RunResult> simulate_with_progress(const Problem& problem, const RunOptions& options,
                                                bool quiet) {
  ProgressBar bar(!quiet);
  return simulate(problem, options, [&](const Progress& progress) {
    bar.show(progress);
    // A run that has finished is kept.
    return !interrupted() || progress.done == progress.total;
  });
}

/// Fills in the summary and the output time of `details`.
void write_results(const OutputFolder& folder, const Input& input, const RunResult& result,
                   RunDetails& details) {
  const auto start = Clock::now();
  const Phantom& phantom = input.problem.phantom;
  details.summary = summarize_dose(phantom, result.dose, result.uncertainty);
  folder.publish([&](const std::filesystem::path& staging) {
    for (const std::string& format : details.formats) {
      write_image(staging / dose_file_name(format), phantom.grid, result.dose, kDoseUnit);
      write_image(staging / uncertainty_file_name(format), phantom.grid, result.uncertainty,
                  kUncertaintyUnit);
    }
    details.output_seconds = result.readout_seconds + seconds_since(start);
    write_text(staging / kRunRecordName, run_record_text(input, result, details));
  });
}

void print_summary(const RunArguments& arguments, const Problem& problem, const RunResult& result,
                   const RunDetails& details) {
  fmt::print("\n");
  print_row("Time", fmt::format("set-up {}, transport {} ({:.3g} histories/s), output {}",
                                duration_text(details.setup_seconds), duration_text(result.transport_seconds),
                                static_cast<double>(problem.histories) / result.transport_seconds,
                                duration_text(details.output_seconds)));
  if (const auto& summary = details.summary) {
    print_row("Maximum dose",
              fmt::format("{:.4g} {} at {} mm", summary->maximum, kDoseUnit, point_text(summary->position)));
    print_row("Mean uncertainty",
              fmt::format("{:.3g} % in the voxels above half the maximum", 100 * summary->mean_uncertainty));
  } else {
    print_row("Maximum dose", fmt::format("no dose in any voxel of {} g/cm3 or more", kMinSummaryDensity));
  }
  const auto [emitted, deposited, escaped] = result.energy;
  print_row("Energy per history",
            fmt::format("{:.6g} MeV emitted, {:.6g} deposited, {:.6g} escaped (balance {:+.1e})", emitted,
                        deposited, escaped, (deposited + escaped) / emitted - 1));
  std::vector<std::string> names;
  for (const std::string& format : details.formats) {
    names.insert(names.end(), {dose_file_name(format), uncertainty_file_name(format)});
  }
  print_row("Results", fmt::format("{}: {}, {}", arguments.output, fmt::join(names, ", "), kRunRecordName));
}

/// False if it was interrupted.
bool run(const RunArguments& arguments) {
  const auto start = Clock::now();
  const RunOptions options = run_options(arguments.flags);
  RunDetails details;
  details.variance_reduction = options.variance_reduction;
  details.formats = parse_formats(arguments.formats);
  const Input input = read_input(arguments.input, input_overrides(arguments.flags));
  print_warnings(input);
  const TransportSettings settings = resolve_settings(input, options.variance_reduction);
  const DeviceInfo device = choose_device(options);

  defer_interrupts();
  const std::size_t bytes =
      2 * sizeof(float) * input.problem.phantom.grid.voxel_count() * details.formats.size();
  const OutputFolder folder(arguments.output, arguments.overwrite, bytes);
  if (!arguments.quiet) print_plan(input, settings, device);
  const double reading_seconds = seconds_since(start);

  const std::optional<RunResult> result = simulate_with_progress(input.problem, options, arguments.quiet);
  if (!result) return false;
  details.setup_seconds = reading_seconds + result->setup_seconds;
  write_results(folder, input, *result, details);
  if (result->energy.deposited == 0)
    fmt::print(stderr, "voxgray: warning: no history deposited any energy\n");
  if (!arguments.quiet) print_summary(arguments, input.problem, *result, details);
  return true;
}

}  // namespace

int run_command(const RunArguments& arguments) {
  const bool finished = run(arguments);
  if (!interrupted()) return kExitSuccess;
  fmt::print(stderr, "voxgray: interrupted; {}\n",
             finished ? "the run had finished, and was written" : "nothing was written");
  die_of_interrupt();
}

}  // namespace voxgray
