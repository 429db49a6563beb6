#include "commands/dvh.hpp"

#include <fmt/format.h>

#include "apps/progress_bar.hpp"
#include "apps/subcommands.hpp"
#include "apps/terminal.hpp"
#include "results/run/dvh_tables.hpp"

namespace voxgray {

int dvh_main(CommandLine& line) {
  std::filesystem::path dose;
  commands::DvhOptions options;
  line.value("DOSE", "PATH", "A dose as for compare", store(dose), CommandLine::Count::kOne);
  line.value("STRUCTURES", "FILE", "RTSTRUCT files, DICOM SEG files and mask images",
             append(options.structures), CommandLine::Count::kAtLeastOne);
  line.value("-o,--output", "DIR", "A folder for structures.csv and dvh.csv", store(options.output));
  line.flag("--overwrite", "Replace those files if they are there", options.overwrite);
  line.parse();

  const auto print = [&](const commands::DvhTables& tables) {
    if (!tables.sum.empty()) fmt::print("The dose of {}\n\n", tables.sum);
    fmt::print("{}", structure_table_text(tables.dvh, tables.unit));
    if (options.output)
      fmt::print("\nResults: {} in {}\n", fmt::join(kDvhFileNames, " and "), options.output->string());
  };
  ProgressBar bar;
  commands::dvh(dose, options, bar.printing<commands::DvhTables>(print));
  return kExitSuccess;
}

}  // namespace voxgray
