#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "apps/commands.hpp"
#include "apps/describe.hpp"
#include "apps/interrupt.hpp"
#include "apps/outcome.hpp"
#include "apps/progress_bar.hpp"
#include "core/stopwatch.hpp"
#include "io/ct/phantom_maps.hpp"
#include "io/files.hpp"
#include "io/output_folder.hpp"
#include "io/report/report.hpp"
#include "io/rt/run_volumes.hpp"
#include "io/run_record.hpp"
#include "io/structures/dvh_tables.hpp"

namespace voxgray {
namespace {

namespace fs = std::filesystem;

/// About the most that the result takes on disk.
std::uintmax_t result_bytes(const RunArguments& arguments, const std::vector<std::string>& formats,
                            std::size_t voxels) {
  constexpr std::uintmax_t kReportBytes = 8 << 20;
  std::uintmax_t bytes = arguments.no_report ? 0 : std::min(kReportBytes, 16 * voxels);
  if (arguments.maps) bytes += kPhantomMapNames.size() * sizeof(float) * voxels;
  for (const std::string& format : formats) bytes += run_volume_bytes(format, voxels);
  return bytes;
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

/// Completes the outcome, and returns the names of its files.
std::vector<std::string> write_results(const OutputFolder& folder, const RunArguments& arguments,
                                       Outcome& outcome) {
  const Stopwatch stopwatch;
  analyse(outcome);
  const Input& input = outcome.input;
  const RunResult& result = outcome.result;
  const RunVolumes volumes{input.problem.phantom.grid,
                           result.dose,
                           result.uncertainty,
                           dose_unit(input),
                           input.dicom.value_or(DicomContext{}),
                           parse_dicom_bits(arguments.dicom_bits),
                           std::string(dose_quantity_text(input))};
  std::vector<std::string> names = result_names();
  folder.publish([&](const fs::path& staging) {
    for (const std::string& format : outcome.details.formats) write_run_volumes(staging, format, volumes);
    if (arguments.maps) write_phantom_maps(staging, input.problem);
    if (!outcome.dvh.structures.empty()) write_dvh_files(staging, outcome.dvh, volumes.dose_unit);
    if (!arguments.no_report) write_text(staging / kReportName, report_html(outcome));
    outcome.details.output_seconds = result.readout_seconds + stopwatch.seconds();
    write_text(staging / kRunRecordName, run_record_text(input, result, outcome.details));
    std::erase_if(names, [&](const std::string& name) { return !fs::exists(staging / name); });
  });
  return names;
}

/// False if it was interrupted.
bool run(const RunArguments& arguments) {
  const Stopwatch stopwatch;
  const RunOptions options = run_options(arguments.flags);
  RunDetails details;
  details.variance_reduction = options.variance_reduction;
  details.formats = parse_formats(arguments.formats);
  parse_dicom_bits(arguments.dicom_bits);  // a mistake must not wait until after the transport
  const Input input = read_input(arguments.input, input_overrides(arguments.flags));
  print_warnings(input);
  const TransportSettings settings = resolve_settings(input, options.variance_reduction);
  const DeviceInfo device = choose_device(options);

  defer_interrupts();
  const OutputFolder folder(
      arguments.output, arguments.overwrite,
      result_bytes(arguments, details.formats, input.problem.phantom.grid.voxel_count()));
  if (!arguments.quiet) print_plan(input, settings, device);
  const double reading_seconds = stopwatch.seconds();

  std::optional<RunResult> result = simulate_with_progress(input.problem, options, arguments.quiet);
  if (!result) return false;
  details.setup_seconds = reading_seconds + result->setup_seconds;
  Outcome outcome{input, std::move(*result), std::move(details), {}};
  const std::vector<std::string> names = write_results(folder, arguments, outcome);
  if (outcome.result.energy.deposited == 0)
    fmt::print(stderr, "voxgray: warning: no history deposited any energy\n");
  if (!arguments.quiet) {
    print_summary(outcome);
    print_row("Results", fmt::format("{}: {}", arguments.output, fmt::join(names, ", ")));
  }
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
