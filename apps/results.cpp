#include "apps/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <future>

#include "apps/describe.hpp"
#include "core/stopwatch.hpp"
#include "io/beams/input_beams.hpp"
#include "io/ct/phantom_maps.hpp"
#include "io/files.hpp"
#include "io/rt/run_volumes.hpp"
#include "io/structures/dvh_tables.hpp"

namespace voxgray {
namespace {

namespace fs = std::filesystem;

void write_doses(const fs::path& staging, const OutputArguments& arguments, Outcome& outcome) {
  analyse(outcome);
  const Input& input = outcome.input;
  const RunResult& result = outcome.result;
  const RunVolumes volumes{input.problem.phantom.grid, result.dose,
                           result.uncertainty,         dose_unit(input),
                           dose_references(input),     parse_dicom_bits(arguments.dicom_bits)};
  for (const std::string& format : outcome.details.formats) write_run_volumes(staging, format, volumes);
  if (arguments.maps) write_phantom_maps(staging, input.problem);
  if (!outcome.dvh.structures.empty()) write_dvh_files(staging, outcome.dvh, volumes.dose_unit);
  if (!arguments.no_report) write_text(staging / kReportName, report_html(outcome));
}

void print_ending(const Outcome& outcome) {
  const RunResult& result = outcome.result;
  if (result.ending != Ending::kTimeLimit && !result.target_uncertainty) return;
  const char* cause = result.ending == Ending::kTimeLimit ? "the time limit" : "the last history";
  print_row(
      "Ended by",
      fmt::format(
          "{}, after {} histories{}", result.ending == Ending::kUncertainty ? "the target" : cause,
          outcome.input.problem.histories,
          result.target_uncertainty ? fmt::format(", at {:.3g} %", 100 * *result.target_uncertainty) : ""));
}

}  // namespace

RunDetails output_details(const OutputArguments& arguments) {
  parse_dicom_bits(arguments.dicom_bits);
  RunDetails details;
  details.formats = parse_formats(arguments.formats);
  return details;
}

std::uintmax_t result_bytes(const OutputArguments& arguments, const RunDetails& details, std::size_t voxels) {
  constexpr std::uintmax_t kReportBytes = 8 << 20;
  std::uintmax_t bytes = arguments.no_report ? 0 : std::min(kReportBytes, 16 * voxels);
  constexpr std::uintmax_t kUsualTallyBytes = 16;
  if (!arguments.no_checkpoint) bytes += kUsualTallyBytes * voxels;
  if (arguments.maps) bytes += kPhantomMapNames.size() * sizeof(float) * voxels;
  for (const std::string& format : details.formats) bytes += run_volume_bytes(format, voxels);
  return bytes;
}

void publish_results(const OutputFolder& folder, const OutputArguments& arguments, const RunOrigin& origin,
                     const RunState& state, Outcome& outcome) {
  const Stopwatch stopwatch;
  RunDetails& details = outcome.details;
  details.variance_reduction = origin.variance_reduction;
  details.streams = state.streams;
  details.backend = state.backend;
  std::vector<std::string> names = result_names();
  folder.publish([&](const fs::path& staging) {
    std::future<void> tally = std::async(std::launch::async, [&] {
      if (arguments.no_checkpoint) return;
      write_checkpoint(staging / kTallyName, origin, state);
      sync_file(staging / kTallyName);
    });
    write_doses(staging, arguments, outcome);
    tally.get();
    details.output_seconds = outcome.result.readout_seconds + stopwatch.seconds();
    write_text(staging / kRunRecordName, run_record_text(outcome.input, outcome.result, details));
    std::erase_if(names, [&](const std::string& name) { return !fs::exists(staging / name); });
  });
  if (outcome.result.energy.deposited == 0)
    fmt::print(stderr, "voxgray: warning: no history deposited any energy\n");
  if (arguments.quiet) return;
  print_summary(outcome);
  print_ending(outcome);
  print_row("Results", fmt::format("{}: {}", arguments.folder, fmt::join(names, ", ")));
}

}  // namespace voxgray
