#include "commands/convert.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "apps/progress_bar.hpp"
#include "apps/shared_flags.hpp"
#include "apps/subcommands.hpp"
#include "apps/terminal.hpp"
#include "core/point_text.hpp"

namespace voxgray {

int convert_main(CommandLine& line) {
  commands::ConvertOptions options;
  line.value("IN", "PATH", "A dose as for compare, or a CT",
             store(std::get<std::filesystem::path>(options.input)), CommandLine::Count::kOne);
  line.value("OUT", "FILE", "Ends in .nrrd, .nii, .nii.gz, .mha, .dcm or .3ddose", store(options.output),
             CommandLine::Count::kOne);
  line.flag("--uncertainty", "Write the relative uncertainty, not the dose", options.uncertainty);
  line.value("--unit", "UNIT", "Gy, Gy/s or \"Gy per history\", if IN states none", store(options.unit));
  line.value("--like", "FILE",
             "Tie an RTDOSE to the patient, study and frame of this CT slice, RTPLAN or RTDOSE",
             store(options.like));
  line.value("--series", "TEXT", "A CT series' UID, number or description", store(options.series));
  add_dicom_bits_flag(line, options.dicom_bits);
  line.flag("--overwrite", "Replace OUT if it is there", options.overwrite);
  line.parse();

  const auto print = [&](const commands::Converted& converted) {
    const DoseMap& map = converted.volume.map;
    const auto [lowest, highest] = std::ranges::minmax(map.dose);
    print_row("Written", options.output.string());
    print_row("Voxels", fmt::format("{} x {} x {}, centres from {} to {} mm", map.edges.size(0),
                                    map.edges.size(1), map.edges.size(2), point_text(map.edges.centre(0)),
                                    point_text(map.edges.centre(map.dose.size() - 1))));
    print_row("Values", fmt::format("{:.6g} to {:.6g}, {}", lowest, highest,
                                    map.unit.empty() ? "unit not stated" : map.unit));
    for (const std::string& note : converted.notes) print_row("Note", note);
  };
  ProgressBar bar;
  commands::convert(options, bar.printing<commands::Converted>(print));
  return kExitSuccess;
}

}  // namespace voxgray
