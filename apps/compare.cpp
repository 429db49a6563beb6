#include "commands/compare/compare.hpp"

#include <fmt/format.h>

#include "apps/progress_bar.hpp"
#include "apps/shared_flags.hpp"
#include "apps/subcommands.hpp"
#include "apps/terminal.hpp"

namespace voxgray {
namespace {

using commands::Compared;
using commands::CompareOptions;

void add_verdict_flags(CommandLine& line, CompareOptions& options) {
  line.value("--tolerance", "P%", "For any one bin, of the maximum (default: 1%)",
             store(options.tolerance, &Typed::percentage));
  line.value("--mean-tolerance", "P%", "For the mean dose above half the maximum (default: 0.25%)",
             store(options.mean_tolerance, &Typed::percentage));
  line.value("--threshold", "P%", "Leave out bins under this part of the maximum (default: 10%)",
             store(options.threshold, &Typed::percentage));
  const auto accept = [&options](const Typed& list) {
    for (const std::string& word : list.items()) options.accept.push_back(commands::objection_named(word));
  };
  line.value(
      "--accept", "LIST",
      "Pass in spite of any of noise, partial, other-patient, other-plan, other-sum and other-quantity, "
      "with commas",
      accept, CommandLine::Count::kAny);
  line.flag("--require-conclusive", "The default: fail if the doses are too noisy to show agreement",
            options.require_conclusive);
  line.flag("--ignore-frame", "Allow different DICOM frames of reference", options.ignore_frame);
}

void add_gamma_flags(CommandLine& line, CompareOptions& options) {
  line.value("--gamma", "P%,Dmm",
             "Judge by the gamma index, with criteria such as 2%,2mm, in place of tolerances",
             store(options.gamma, commands::parse_gamma_criteria));
  line.flag("--local", "Gamma's dose criterion is a part of each point's dose", options.local);
  line.value("--normalisation", "DOSE", "For gamma, in place of the reference's maximum",
             store(options.normalisation, &Typed::number));
  line.flag("--no-interpolation", "Gamma searches only voxel centres", options.no_interpolation);
  line.value("--pass-rate", "P%", "Gamma's least pass rate for exit status 0 (default: 95%)",
             store(options.pass_rate, &Typed::percentage));
  line.value("--gamma-map", "FILE", "Write each point's gamma as .nrrd, .nii, .nii.gz or .mha",
             store(options.gamma_map));
}

void add_report_flags(CommandLine& line, CompareOptions& options) {
  line.value("--report", "FILE", "Write an HTML report", store(options.report));
  line.value("--structures", "FILE", "An RTSTRUCT, a DICOM SEG or a mask, for the report's DVHs",
             append(options.structures), CommandLine::Count::kAny);
  line.value("--ct", "PATH", "A CT to show under the report's doses", store(options.ct));
}

void print_comparison(const Compared& compared) {
  for (const auto& [role, dose] :
       {std::pair("Reference", &compared.reference), {"Evaluated", &compared.evaluated}})
    print_row(role, fmt::format("{}: {}", dose->map.name, commands::dose_text(*dose)));
  print_rows(compared.rows);
  print_rows(compared.report_names);
  print_row("Result", compared.verdict_text);
}

}  // namespace

int compare_main(CommandLine& line) {
  std::filesystem::path reference, evaluated;
  CompareOptions options;
  bool print_record = false;
  line.value("REFERENCE", "PATH", "A run's folder, an RTDOSE, an image or a .3ddose file", store(reference),
             CommandLine::Count::kOne);
  line.value("EVALUATED", "PATH", "Likewise", store(evaluated), CommandLine::Count::kOne);
  add_verdict_flags(line, options);
  add_gamma_flags(line, options);
  add_json_flag(line, options.json, print_record);
  add_report_flags(line, options);
  line.flag("--overwrite", "Replace files that are there", options.overwrite);
  line.parse();

  const auto print = [&](const Compared& compared) {
    if (print_record) return fmt::print("{}", compared.record);
    print_comparison(compared);
  };
  ProgressBar bar;
  const Compared compared = commands::compare(reference, evaluated, options, bar.printing<Compared>(print));
  return compared.verdict.passed() ? kExitSuccess : kExitNotPassed;
}

}  // namespace voxgray
