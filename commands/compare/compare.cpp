#include "commands/compare/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "commands/compare/steps.hpp"
#include "commands/options.hpp"
#include "core/errors.hpp"
#include "core/phases.hpp"
#include "formats/files/files.hpp"
#include "formats/files/input_files.hpp"
#include "formats/image/image_file.hpp"
#include "results/dose/comparison_record.hpp"
#include "results/folder/output_file.hpp"

namespace voxgray::commands {
namespace {

namespace fs = std::filesystem;

void check_gamma_criteria(GammaCriteria criteria, std::string_view as_given) {
  const auto in_range = [](double value) { return value >= 0.001 && value <= 100; };
  if (!in_range(100 * criteria.dose) || !in_range(criteria.distance))
    refuse_option("gamma", as_given, "a dose and a distance such as 2%,2mm, each from 0.001 to 100");
}

void check_options(const CompareOptions& options) {
  const Given gamma{"gamma", options.gamma.has_value()};
  exclude(gamma, {{"tolerance", options.tolerance.has_value()},
                  {"mean_tolerance", options.mean_tolerance.has_value()}});
  require_for(gamma, {{"local", options.local},
                      {"normalisation", options.normalisation.has_value()},
                      {"no_interpolation", options.no_interpolation},
                      {"pass_rate", options.pass_rate.has_value()},
                      {"gamma_map", options.gamma_map.has_value()}});
  require_for({"report", options.report.has_value()},
              {{"structures", !options.structures.empty()}, {"ct", options.ct.has_value()}});
  if (options.require_conclusive && std::ranges::count(options.accept, Objection::Kind::kNoise) > 0)
    throw InputError("`require_conclusive` excludes `accept` noise");

  check_fraction("tolerance", options.tolerance);
  check_fraction("mean_tolerance", options.mean_tolerance);
  check_fraction("threshold", options.threshold);
  check_fraction("pass_rate", options.pass_rate);
  if (const auto& criteria = options.gamma)
    check_gamma_criteria(*criteria, fmt::format("{:g}%,{:g}mm", 100 * criteria->dose, criteria->distance));
  if (const double dose = options.normalisation.value_or(1);
      !(dose >= 1 / DoseMap::kMaxDose && dose <= DoseMap::kMaxDose))
    refuse_option("normalisation", fmt::format("{:g}", dose), "a positive number, in the unit of the files");
  if (options.gamma_map) check_image_name(*options.gamma_map);
  if (options.report && options.report->extension() != ".html")
    refuse_option("report", options.report->string(), "a name that ends in .html");
}

void check_frames(const DoseMap& reference, const DoseMap& evaluated) {
  const std::string& first = reference.frame_of_reference_uid;
  const std::string& second = evaluated.frame_of_reference_uid;
  if (first.empty() || second.empty() || first == second) return;
  throw InputError(fmt::format(
      "the frames of reference differ: {} is in {} and {} in {}; give `ignore_frame` if their coordinates "
      "are known to be the same",
      reference.name, first, evaluated.name, second));
}

void check_outputs(const CompareOptions& options) {
  if (options.report) check_output_file(*options.report, options.overwrite);
  if (options.json) check_comparison_record(*options.json);
  if (options.gamma_map) check_output_file(*options.gamma_map, options.overwrite);
}

void test_statistically(const CompareOptions& options, Compared& compared) {
  Tolerances tolerances;
  tolerances.bin = options.tolerance.value_or(tolerances.bin);
  tolerances.mean = options.mean_tolerance.value_or(tolerances.mean);
  tolerances.threshold = options.threshold.value_or(tolerances.threshold);
  tolerances.single_bins = options.require_conclusive;

  Comparison comparison = compare_doses(compared.reference.map, compared.evaluated.map, tolerances);
  compared.verdict = comparison.verdict;
  compared.rows = figure_rows(comparison);
  compared.figures = std::move(comparison);
}

void test_by_gamma(const CompareOptions& options, Compared& compared, PendingFiles& files) {
  GammaSettings settings{.dose = options.gamma->dose, .distance = options.gamma->distance};
  settings.local = options.local;
  settings.interpolate = !options.no_interpolation;
  settings.normalisation = options.normalisation;
  settings.threshold = options.threshold.value_or(settings.threshold);
  settings.min_pass_rate = options.pass_rate.value_or(settings.min_pass_rate);

  const DoseMap &reference = compared.reference.map, &evaluated = compared.evaluated.map;
  const Grid map_grid = options.gamma_map ? reference.even_grid() : Grid{};  // refuses before the search
  Gamma gamma = gamma_index(reference, evaluated, settings);
  if (options.gamma_map) {
    files.add(*options.gamma_map, options.overwrite,
              [&](const fs::path& staged) { write_image(staged, map_grid, gamma.values, "gamma index"); });
  }
  const GammaVerdict judged = gamma_verdict(reference, evaluated, gamma);
  GammaFigures figures{std::move(gamma), judged.noise};
  compared.verdict = judged.verdict;
  compared.rows = figure_rows(figures, reference);
  compared.figures = std::move(figures);
}

void conclude(const CompareOptions& options, const Callbacks<Compared>& callbacks, Compared& compared) {
  Verdict& verdict = compared.verdict;
  verdict = completed_verdict(verdict, compared.reference, compared.evaluated, options.accept);
  for (std::string& note : verdict.notes) note = callbacks.spell(note);
  for (Objection& objection : verdict.objections) objection.remedy = callbacks.spell(objection.remedy);
  for (const auto& [label, text] : verdict_rows(verdict))
    compared.rows.emplace_back(label, callbacks.spell(text));
  compared.verdict_text = callbacks.spell(verdict_text(verdict));
}

}  // namespace

GammaCriteria parse_gamma_criteria(std::string_view text) {
  std::string compact(text);
  std::erase(compact, ' ');
  const std::size_t split = compact.find_first_of(",/");
  const GammaCriteria criteria{number_before("%", compact.substr(0, split)) / 100,
                               number_before("mm", compact.substr(split + 1))};
  check_gamma_criteria(criteria, text);
  return criteria;
}

Objection::Kind objection_named(std::string_view word) {
  return static_cast<Objection::Kind>(choose("accept", word, Objection::kNames));
}

Compared compare(const DoseInput& reference, const DoseInput& evaluated, const CompareOptions& options,
                 const Callbacks<Compared>& callbacks) {
  const Phase phase("Comparing");
  const InputScope inputs;
  check_options(options);
  std::vector<fs::path> dose_files;
  for (const DoseInput* dose : {&reference, &evaluated}) {
    if (const auto* path = std::get_if<fs::path>(dose)) dose_files.push_back(*path);
  }
  Compared compared;
  compared.reference = load_dose(reference);
  compared.evaluated = load_dose(evaluated);
  if (!options.ignore_frame) check_frames(compared.reference.map, compared.evaluated.map);
  // After the reading, which makes the doses known as inputs, and before the long work.
  check_outputs(options);

  PendingFiles files;
  if (options.gamma) {
    test_by_gamma(options, compared, files);
  } else {
    test_statistically(options, compared);
  }
  conclude(options, callbacks, compared);
  const std::vector<std::string> warnings =
      carried_warnings(compared.reference.origin, compared.evaluated.origin);
  compared.record = record_of(compared, warnings, /*with_paths=*/true);

  if (options.report) {
    const ComparisonReport report = comparison_report(compared, options, dose_files);
    callbacks.warn_of(report.warnings);
    compared.report_names = report.names;
    files.add(*options.report, options.overwrite,
              [&](const fs::path& staged) { write_text(staged, report.html); });
  }
  if (options.json) add_comparison_record(*options.json, compared.record, files);
  callbacks.warn_of(warnings);
  callbacks.show(compared);
  files.publish();
  return compared;
}

}  // namespace voxgray::commands
