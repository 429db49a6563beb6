#include <fmt/format.h>

#include <optional>

#include "analysis/gamma.hpp"
#include "apps/commands.hpp"
#include "apps/compare.hpp"
#include "io/comparison_record.hpp"
#include "io/files.hpp"
#include "io/image_file.hpp"

namespace voxgray {
namespace {

GammaSettings read_settings(const CompareArguments& arguments) {
  GammaSettings settings = parse_gamma_criteria(arguments.gamma.value());
  settings.local = arguments.local;
  settings.interpolate = !arguments.no_interpolation;
  if (arguments.threshold) settings.threshold = parse_percentage("--threshold", *arguments.threshold);
  if (arguments.pass_rate) settings.min_pass_rate = parse_percentage("--pass-rate", *arguments.pass_rate);
  if (arguments.normalisation)
    settings.normalisation = parse_dose("--normalisation", *arguments.normalisation);
  return settings;
}

Rows gamma_rows(const DoseMap& reference, const DoseMap& evaluated, const Gamma& gamma) {
  Rows rows = dose_rows(reference, evaluated);
  for (const auto& [label, text] : gamma_conventions(gamma, reference)) rows.emplace_back(label, text);
  rows.emplace_back("Mean gamma", fmt::format("{:.3f}", gamma.mean));
  rows.emplace_back("Pass rate", fmt::format("{:.2f} %: {} of {} points", 100 * gamma.pass_rate(),
                                             gamma.passed_points, gamma.points));
  for (const std::string& note : gamma.notes) rows.emplace_back("Note", note);
  rows.emplace_back("Result", gamma.passed() ? "PASSED" : "FAILED");
  return rows;
}

}  // namespace

int compare_by_gamma(const CompareArguments& arguments) {
  const GammaSettings settings = read_settings(arguments);
  if (arguments.gamma_map) {
    check_image_name(*arguments.gamma_map);
    check_output_file(*arguments.gamma_map, arguments.overwrite);
  }
  const auto [reference, evaluated] = read_compared_doses(arguments);
  std::optional<Grid> map_grid;
  if (arguments.gamma_map) map_grid = reference.even_grid();

  const Gamma gamma = gamma_index(reference, evaluated, settings);
  const std::string record = gamma_record_text(reference, evaluated, gamma);
  const Rows rows = gamma_rows(reference, evaluated, gamma);
  write_report(arguments, reference, evaluated, &gamma, rows, record);
  if (map_grid) {
    publish_file(*arguments.gamma_map, arguments.overwrite, [&](const std::filesystem::path& staged) {
      write_image(staged, *map_grid, gamma.values, "gamma index");
    });
  }
  show_comparison(arguments, rows, record);
  return gamma.passed() ? kExitSuccess : kExitComparisonFailed;
}

}  // namespace voxgray
