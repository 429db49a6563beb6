#include "commands/influence.hpp"

#include <fmt/format.h>

#include "apps/interrupt.hpp"
#include "apps/print_prepared.hpp"
#include "apps/progress_bar.hpp"
#include "apps/shared_flags.hpp"
#include "apps/subcommands.hpp"
#include "apps/terminal.hpp"

namespace voxgray {
namespace {

std::string size_text(std::size_t entries) {
  return fmt::format("{:.3g} entries, {} MiB", static_cast<double>(entries),
                     (entries * InfluenceMatrix::kBytesPerEntry >> 20) + 1);
}

void print_estimate(const commands::InfluenceEstimate& estimate) {
  print_row("Beamlets",
            fmt::format("{} in {} field{}, with {} histories each", estimate.beamlets, estimate.fields,
                        estimate.fields == 1 ? "" : "s", estimate.histories_per_beamlet));
  print_device(estimate.device);
  print_row("Estimate", size_text(estimate.entries));
  flush_standard_output();
}

void print_matrix(const InfluenceMatrix& matrix, const commands::InfluenceOptions& options) {
  print_row("Matrix", fmt::format("{}, in {}", size_text(matrix.rows.size()), duration_text(matrix.seconds)));
  print_row("Under threshold",
            fmt::format("{:.3g} % of the energy, which is {}", 100 * matrix.tail_share(),
                        options.tail == Tail::kDrop ? "dropped" : "sampled, and so kept on average"));
  print_row("Result", options.output->string());
}

}  // namespace

int influence_main(CommandLine& line) {
  std::filesystem::path input;
  commands::InfluenceOptions options;
  bool quiet = false;
  line.value("INPUT", "FILE", "A JSON input with beams or a plan", store(input), CommandLine::Count::kOne);
  line.value("-o,--output", "FILE", "Ends in .npz", store(options.output), CommandLine::Count::kOne);
  line.value("--beamlet-mm", "MM", "The side of a beamlet (default: 5)",
             store(options.beamlet_mm, &Typed::number));
  line.value("--histories-per-beamlet", "N", "Default: an equal share of the input's histories",
             store(options.histories_per_beamlet, commands::kHistoriesPerBeamlet));
  line.value("--target", "NAME", "Only the beamlets that see this structure; may be repeated",
             append(options.target), CommandLine::Count::kAny);
  line.value("--target-margin-mm", "MM", "Around the target's shadow (default: 0)",
             store(options.target_margin_mm, &Typed::number));
  line.value("--arc-step-deg", "DEG", "Between the fields of an arc (default: 10)",
             store(options.arc_step_deg, &Typed::number));
  line.value("--threshold", "P%", "Of each beamlet's maximum (default: 0.2%, or 0 for a small matrix)",
             store(options.threshold, &Typed::percentage));
  line.value("--tail", "sample|drop", "What becomes of doses under it; sample keeps their mean",
             store(options.tail, commands::tail_named));
  add_device_flags(line, options.device);
  add_transport_flags(line, options.seed, options.variance_reduction);
  line.flag("--overwrite", "Replace that file", options.overwrite);
  line.flag("--quiet", "Print only warnings and errors", quiet);
  line.parse();

  ProgressBar bar(!quiet);
  commands::InfluenceCallbacks callbacks{bar.printing<InfluenceFile>([&](const InfluenceFile& file) {
    if (!quiet) print_matrix(file.matrix(), options);
  })};
  callbacks.estimated = bar.making_way_for([&](const commands::InfluenceEstimate& estimate) {
    defer_interrupts();  // so that none leaves half a file behind
    if (!quiet) print_estimate(estimate);
  });
  callbacks.progress = [&](const Progress& progress) {
    bar.show(progress);
    return !interrupted();
  };
  const bool written = commands::influence({input}, options, callbacks).has_value();
  if (!interrupted()) return kExitSuccess;
  bar.making_way_for(report_interruption)(written ? "the matrix was complete, and was written"
                                                  : "nothing was written");
  die_of_interrupt();
}

}  // namespace voxgray
