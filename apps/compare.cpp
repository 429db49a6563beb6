#include <fmt/format.h>

#include <cmath>
#include <cstdio>
#include <string>

#include "analysis/comparison.hpp"
#include "apps/commands.hpp"
#include "apps/describe.hpp"
#include "io/comparison_record.hpp"
#include "io/dose_file.hpp"

namespace voxgray {
namespace {

Tolerances read_tolerances(const CompareArguments& arguments) {
  Tolerances tolerances;
  if (arguments.tolerance) tolerances.bin = parse_percentage("--tolerance", *arguments.tolerance);
  if (arguments.mean_tolerance)
    tolerances.mean = parse_percentage("--mean-tolerance", *arguments.mean_tolerance);
  if (arguments.threshold) tolerances.threshold = parse_percentage("--threshold", *arguments.threshold);
  return tolerances;
}

std::string dose_text(const DoseMap& map) {
  return fmt::format("{}: {} x {} x {} bins, {}, {} uncertainty", map.name, map.edges.size(0),
                     map.edges.size(1), map.edges.size(2), map.unit.empty() ? "unit not stated" : map.unit,
                     map.sigma.empty() ? "without" : "with");
}

std::string judgement(const Difference& difference, double tolerance, double limit) {
  return fmt::format("{:+.2f} %: {} the limit of {:.2f} % (tolerance {:g} %, noise {:.2f} %)",
                     100 * difference.value, std::abs(difference.value) <= limit ? "within" : "OUTSIDE",
                     100 * limit, 100 * tolerance, 100 * difference.allowance);
}

void print_figures(const Comparison& result) {
  const Tolerances& tolerances = result.tolerances;
  print_row("Common bins",
            fmt::format("{}; differences are evaluated minus reference", fmt::join(result.size, " x ")));
  print_row("Maximum",
            fmt::format("{:.4g} in the reference; differences of bins are in % of it", result.maximum));
  print_row(
      "Bins",
      fmt::format("{} tested from {:g} % of the maximum, {} outside their limit; {} more too noisy to test",
                  result.tested_bins, 100 * tolerances.threshold, result.failed_bins, result.noisy_bins));
  print_row("RMS difference", fmt::format("{:.2f} %; noise alone gives up to {:.2f} %",
                                          100 * result.rms_difference, 100 * result.rms_noise));
  if (const auto& worst = result.worst_bin) {
    print_row("Worst bin",
              fmt::format("at {} mm, {}", point_text(worst->position),
                          judgement(*worst, tolerances.bin, result.bin_limit(worst->allowance))));
  }
  print_row("Mean dose", fmt::format("above half the maximum, {}",
                                     judgement(result.mean, tolerances.mean, result.mean_limit())));
  if (const auto& p_value = result.p_value) {
    print_row("Statistical test",
              fmt::format("{} at the {:g} % level (p <= {:.2g})",
                          *p_value < kSignificanceLevel ? "the doses differ" : "no difference found",
                          100 * kSignificanceLevel, *p_value));
  }
  for (const std::string& note : result.notes) print_row("Note", note);
}

std::string verdict(const Comparison& result) {
  if (result.conclusive()) return result.passed() ? "PASSED" : "FAILED";
  return "INCONCLUSIVE: within the tolerances, but too noisy to prove agreement";
}

}  // namespace

int compare_command(const CompareArguments& arguments) {
  const Tolerances tolerances = read_tolerances(arguments);
  const DoseMap reference = read_dose(arguments.reference);
  const DoseMap evaluated = read_dose(arguments.evaluated);
  const Comparison result = compare_doses(reference, evaluated, tolerances);
  const bool passed = result.passed() && (result.conclusive() || !arguments.require_conclusive);

  const std::string record = comparison_record_text(reference, evaluated, result, passed);
  if (arguments.json == "-") {
    fmt::print("{}", record);
  } else {
    if (arguments.json) write_comparison_record(*arguments.json, record);
    print_row("Reference", dose_text(reference));
    print_row("Evaluated", dose_text(evaluated));
    print_figures(result);
    print_row("Result", verdict(result));
  }
  if (!result.conclusive()) {
    std::fflush(stdout);
    fmt::print(stderr,
               "voxgray: warning: too noisy to prove agreement: noise could hide {:.2f} % in the mean dose "
               "and {:.2f} % in a "
               "typical bin; run more histories\n",
               100 * result.mean.allowance, 100 * result.typical_allowance);
  }
  return passed ? kExitSuccess : kExitComparisonFailed;
}

}  // namespace voxgray
