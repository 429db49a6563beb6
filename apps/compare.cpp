#include <fmt/format.h>

#include <cmath>
#include <cstdio>
#include <string>

#include "analysis/comparison.hpp"
#include "apps/commands.hpp"
#include "apps/compare.hpp"
#include "apps/describe.hpp"
#include "core/errors.hpp"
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

void add_figures(const Comparison& result, Rows& rows) {
  const Tolerances& tolerances = result.tolerances;
  rows.emplace_back("Common bins", fmt::format("{}; differences are evaluated minus reference",
                                               fmt::join(result.size, " x ")));
  rows.emplace_back(
      "Maximum", fmt::format("{:.4g} in the reference; differences of bins are in % of it", result.maximum));
  rows.emplace_back(
      "Bins",
      fmt::format("{} tested from {:g} % of the maximum, {} outside their limit; {} more too noisy to test",
                  result.tested_bins, 100 * tolerances.threshold, result.failed_bins, result.noisy_bins));
  rows.emplace_back("RMS difference", fmt::format("{:.2f} %; noise alone gives up to {:.2f} %",
                                                  100 * result.rms_difference, 100 * result.rms_noise));
  if (const auto& worst = result.worst_bin) {
    rows.emplace_back("Worst bin",
                      fmt::format("at {} mm, {}", point_text(worst->position),
                                  judgement(*worst, tolerances.bin, result.bin_limit(worst->allowance))));
  }
  rows.emplace_back("Mean dose", fmt::format("above half the maximum, {}",
                                             judgement(result.mean, tolerances.mean, result.mean_limit())));
  if (const auto& p_value = result.p_value) {
    rows.emplace_back("Statistical test",
                      fmt::format("{} at the {:g} % level (p <= {:.2g})",
                                  *p_value < kSignificanceLevel ? "the doses differ" : "no difference found",
                                  100 * kSignificanceLevel, *p_value));
  }
  for (const std::string& note : result.notes) rows.emplace_back("Note", note);
}

std::string verdict(const Comparison& result) {
  if (result.conclusive()) return result.passed() ? "PASSED" : "FAILED";
  return "INCONCLUSIVE: within the tolerances, but too noisy to prove agreement";
}

}  // namespace

std::pair<DoseMap, DoseMap> read_compared_doses(const CompareArguments& arguments) {
  std::pair doses{read_dose(arguments.reference), read_dose(arguments.evaluated)};
  const std::string& first = doses.first.frame_of_reference_uid;
  const std::string& second = doses.second.frame_of_reference_uid;
  if (!first.empty() && !second.empty() && first != second && !arguments.ignore_frame) {
    throw InputError(fmt::format(
        "the frames of reference differ: {} is in {} and {} in {}; give --ignore-frame if their coordinates "
        "are known to be the same",
        doses.first.name, first, doses.second.name, second));
  }
  return doses;
}

Rows dose_rows(const DoseMap& reference, const DoseMap& evaluated) {
  return {{"Reference", dose_text(reference)}, {"Evaluated", dose_text(evaluated)}};
}

void show_comparison(const CompareArguments& arguments, const Rows& rows, const std::string& record) {
  if (arguments.json == "-") return fmt::print("{}", record);
  if (arguments.json) write_comparison_record(*arguments.json, record);
  for (const auto& [label, text] : rows) print_row(label, text);
}

int compare_command(const CompareArguments& arguments) {
  check_report_file(arguments);
  if (arguments.json && arguments.json != "-") check_comparison_record(*arguments.json);
  if (arguments.gamma) return compare_by_gamma(arguments);
  const Tolerances tolerances = read_tolerances(arguments);
  const auto [reference, evaluated] = read_compared_doses(arguments);
  const Comparison result = compare_doses(reference, evaluated, tolerances);
  const bool passed = result.passed() && (result.conclusive() || !arguments.require_conclusive);

  const std::string record = comparison_record_text(reference, evaluated, result, passed);
  Rows rows = dose_rows(reference, evaluated);
  add_figures(result, rows);
  rows.emplace_back("Result", verdict(result));
  write_report(arguments, reference, evaluated, nullptr, rows, record);
  show_comparison(arguments, rows, record);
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
