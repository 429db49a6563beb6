#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "analysis/dose_summary.hpp"
#include "analysis/dvh.hpp"
#include "apps/commands.hpp"
#include "apps/describe.hpp"
#include "apps/interrupt.hpp"
#include "apps/progress_bar.hpp"
#include "core/errors.hpp"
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

/// A finished run, with its dose in the unit that is written.
struct Outcome {
  const Input& input;
  RunResult result;
  RunDetails details;
  Dvh dvh;
};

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

void analyse(Outcome& outcome) {
  const Problem& problem = outcome.input.problem;
  RunResult& result = outcome.result;
  if (const auto particles = outcome.input.source_particles) {
    if (std::ranges::max(result.dose) * *particles > DoseMap::kMaxDose)
      throw InputError(
          fmt::format("{}: the sources' strength gives over {:g} Gy", outcome.input.name, DoseMap::kMaxDose));
    for (float& dose : result.dose) dose = static_cast<float>(dose * *particles);
  }
  outcome.details.summary = summarize_dose(problem.phantom, result.dose, result.uncertainty);
  outcome.dvh = dose_volume_histograms(problem.structures, problem.phantom.grid, result.dose,
                                       result.structure_uncertainties);
}

/// For the terminal and the report alike.
TextRows dose_rows(const Outcome& outcome) {
  const Input& input = outcome.input;
  TextRows rows{{"Quantity", fmt::format("{} in {}", dose_quantity_text(input), dose_unit(input))}};
  if (input.source_particles)
    rows[0].second += fmt::format(", from {:.6g} source particles", *input.source_particles);
  if (const auto& summary = outcome.details.summary) {
    rows.emplace_back("Maximum dose", fmt::format("{:.4g} {} at {} mm", summary->maximum, dose_unit(input),
                                                  point_text(summary->position)));
    rows.emplace_back("Mean uncertainty", fmt::format("{:.3g} % in the voxels above half the maximum",
                                                      100 * summary->mean_uncertainty));
  } else {
    rows.emplace_back("Maximum dose",
                      fmt::format("no dose in any voxel of {} g/cm3 or more", kMinSummaryDensity));
  }
  return rows;
}

std::string report_html(const Outcome& outcome) {
  const auto& [input, result, details, dvh] = outcome;
  const Problem& problem = input.problem;
  const auto& [size, spacing, origin] = problem.phantom.grid;
  ReportText text{input.name, "", dose_rows(outcome), input.warnings, resolved_input_text(input)};
  text.rows.emplace_back("Grid", fmt::format("{} x {} x {} voxels of {:g} x {:g} x {:g} mm", size.x, size.y,
                                             size.z, spacing.x, spacing.y, spacing.z));
  text.rows.emplace_back("Histories", fmt::format("{} with seed {}, in {} on {} ({})", problem.histories,
                                                  problem.seed, duration_text(result.transport_seconds),
                                                  result.device.backend, result.device.name));
  return run_report_html(std::move(text), problem, result, dvh, dose_unit(input),
                         details.summary ? details.summary->maximum : std::ranges::max(result.dose));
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

void print_summary(const Outcome& outcome) {
  const auto& [input, result, details, dvh] = outcome;
  fmt::print("\n");
  if (!dvh.structures.empty()) fmt::print("{}\n", structure_table_text(dvh, dose_unit(input)));
  print_row("Time", fmt::format("set-up {}, transport {} ({:.3g} histories/s), output {}",
                                duration_text(details.setup_seconds), duration_text(result.transport_seconds),
                                static_cast<double>(input.problem.histories) / result.transport_seconds,
                                duration_text(details.output_seconds)));
  for (const auto& [label, text] : dose_rows(outcome)) print_row(label, text);
  const auto [emitted, deposited, escaped] = result.energy;
  print_row("Energy per history",
            fmt::format("{:.6g} MeV emitted, {:.6g} deposited, {:.6g} escaped (balance {:+.1e})", emitted,
                        deposited, escaped, (deposited + escaped) / emitted - 1));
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
