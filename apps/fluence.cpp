#include "commands/fluence.hpp"

#include "apps/progress_bar.hpp"
#include "apps/shared_flags.hpp"
#include "apps/subcommands.hpp"
#include "apps/terminal.hpp"

namespace voxgray {

int fluence_main(CommandLine& line) {
  std::filesystem::path input;
  commands::FluenceOptions options;
  line.value("INPUT", "FILE", "A JSON input with a plan", store(input), CommandLine::Count::kOne);
  line.value("-o,--output", "FILE", "Ends in .nrrd, .nii, .nii.gz or .mha", store(options.output),
             CommandLine::Count::kOne);
  line.value("--histories", "N", "For each beam, in place of the input's",
             store(options.histories, commands::kHistories));
  line.value("--pixel-mm", "MM", "At the isocentre (default: 1)", store(options.pixel_mm, &Typed::number));
  line.flag("--overwrite", "Replace that file", options.overwrite);
  line.parse();

  ProgressBar bar;
  commands::fluence({input}, options, {.warn = bar.making_way_for(print_warning)});
  return kExitSuccess;
}

}  // namespace voxgray
