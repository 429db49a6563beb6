#include "apps/shared_flags.hpp"

namespace voxgray {

void add_device_flags(CommandLine& line, commands::DeviceOptions& device) {
  line.value("--backend", "auto|cuda|cpu", "Where to run; auto takes a GPU if there is one",
             store(device.backend, commands::backend_named));
  line.value("--threads", "N",
             "For set-up, the CPU back end and output (default: the cores that the job was given)",
             store(device.threads, commands::kThreads));
  line.value("--gpus", "LIST", "The numbers of the cards, with commas (default: all)",
             [&device](const Typed& list) {
               for (const std::string& number : list.items())
                 device.gpus.push_back(static_cast<int>(commands::kGpu.parse(number)));
             });
}

void add_transport_flags(CommandLine& line, std::optional<std::uint64_t>& seed,
                         VarianceReduction& variance_reduction) {
  line.value("--seed", "N", "In place of the input's seed", store(seed, commands::kSeed));
  line.value("--variance-reduction", "auto|off", "off gives analogue transport",
             store(variance_reduction, commands::variance_reduction_named));
}

void add_simulation_flags(CommandLine& line, std::filesystem::path& input,
                          commands::SimulationOptions& options) {
  line.value("INPUT", "FILE", "The JSON input file", store(input), CommandLine::Count::kOne);
  add_device_flags(line, options.device);
  line.value("--histories", "N", "In place of the input's histories; 1e8 is allowed",
             store(options.histories, commands::kHistories));
  add_transport_flags(line, options.seed, options.variance_reduction);
}

void add_output_flags(CommandLine& line, std::filesystem::path& folder, OutputOptions& options, bool& quiet) {
  line.value("-o,--output", "DIR", "The folder for the results", store(folder), CommandLine::Count::kOne);
  line.value("--format", "LIST", "Any of nrrd (default), nii.gz, mha, dcm and 3ddose, with commas",
             store(options.formats, &Typed::items));
  add_dicom_bits_flag(line, options.dicom_bits);
  line.flag("--maps", "Also write each voxel's density and material", options.maps);
  line.flag("--no-report", "Leave out report.html", options.report, false);
  line.flag("--no-checkpoint", "Keep no tally, and so nothing to resume or merge", options.checkpoint, false);
  line.flag("--overwrite", "Replace a result that is in the folder", options.overwrite);
  line.flag("--quiet", "Print only warnings and errors", quiet);
}

void add_dicom_bits_flag(CommandLine& line, std::optional<int>& bits) {
  line.value("--dicom-bits", "16|32", "Bits of an RTDOSE's pixels (default: 32)",
             store(bits, commands::dicom_bits_named));
}

void add_json_flag(CommandLine& line, std::optional<std::filesystem::path>& file, bool& to_terminal) {
  line.value("--json", "FILE", "Write the figures for scripts; - is the standard output",
             [&](const Typed& name) {
               to_terminal = name.text == "-";
               if (!to_terminal) file = name.text;
             });
}

}  // namespace voxgray
