#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iterator>
#include <utility>

#include "analysis/dvh_noise.hpp"
#include "commands/compare/steps.hpp"
#include "results/dose/structured_dose.hpp"
#include "results/report/backdrop.hpp"
#include "results/report/redactor.hpp"
#include "results/report/report.hpp"

namespace voxgray::commands {
namespace {

namespace fs = std::filesystem;

Redactor redactor_of(const Compared& compared, std::span<const fs::path> named_files) {
  Redactor redactor;
  redactor.add_inputs();
  for (const fs::path& path : named_files) redactor.add_path(path);
  for (const SourcedDose* dose : {&compared.reference, &compared.evaluated}) {
    redactor.add_patient(dose->origin.patient);
    if (!dose->origin.input.empty()) redactor.add_paths_in(dose->origin.input);
  }
  return redactor;
}

/// But for the rounding of positions in files.
bool same_bins(const BinEdges& first, const BinEdges& second) {
  constexpr double kRounding = 1e-3;  // mm
  return std::ranges::equal(first.axes, second.axes, [](const auto& edges, const auto& other_edges) {
    return std::ranges::equal(edges, other_edges,
                              [](double a, double b) { return std::abs(a - b) <= kRounding; });
  });
}

/// Adds both doses' DVHs, each on its own bins, and the outlines. Returns the warnings about the structures.
std::vector<std::string> add_structures(const Compared& compared, const std::vector<fs::path>& paths,
                                        const std::string& frame, ComparisonExtras& extras) {
  const DoseMap &reference = compared.reference.map, &evaluated = compared.evaluated.map;
  const DicomContext& patient = compared.reference.origin.patient;
  const auto add_dvh = [&](const StructuredDose& placed, const DoseMap& dose, Dvh dvh) {
    mark_noise(placed.structures, placed.grid, dose, nullptr, dvh);
    extras.dvhs.push_back(std::move(dvh));
  };
  // Two doses on the same voxels get the same structures, with what either run did to its own.
  const bool share_bins = same_bins(reference.edges, evaluated.edges);
  const StructureChanges of_second = structure_changes_of_run(compared.evaluated.origin);
  StructureChanges of_first = structure_changes_of_run(compared.reference.origin);
  if (!of_first.rounded && share_bins) of_first.rounded = of_second.rounded;
  if (of_first.displaced.empty() && share_bins) of_first.displaced = of_second.displaced;

  StructuredDose first = place_structures(reference, paths, frame, patient, {}, of_first);
  add_dvh(first, reference, first.dvh);
  if (!first.resampled && share_bins) {
    add_dvh(first, evaluated, dose_volume_histograms(first.structures, first.grid, evaluated.dose));
  } else {
    const StructuredDose second = place_structures(evaluated, paths, frame, patient, {}, of_second);
    add_dvh(second, evaluated, second.dvh);
  }
  if (!first.resampled) extras.outlined = std::move(first.structures);
  return std::move(first.warnings);
}

/// A mask's structures are named after its file, which may be named after the patient. The report numbers
/// them, and keeps only words of anatomy. Returns the key to the new names.
TextRows rename_masks(const std::vector<fs::path>& paths, std::vector<Dvh>& dvhs) {
  TextRows key;
  for (std::size_t row = 0; row < dvhs.front().structures.size(); ++row) {
    const std::string name = dvhs.front().structures[row].name;
    const bool of_file = std::ranges::any_of(paths, [&](const fs::path& path) {
      const std::string file = path.filename().string();
      const bool mask = is_image_name(path) && name.starts_with(file.substr(0, file.find('.', 1)));
      return mask || name.find(path.string()) != name.npos;
    });
    const std::string words = anatomical_words(name);
    if (!of_file || words.size() == name.size()) continue;
    const std::string renamed = fmt::format("structure {}{}", row + 1, words.empty() ? "" : ": " + words);
    for (Dvh& dvh : dvhs) dvh.structures[row].name = renamed;
    key.emplace_back(key.empty() ? "In the report" : "", fmt::format("{:?} is {:?}", name, renamed));
  }
  return key;
}

/// The title, the verdict and the rows. `gamma` is null for a statistical comparison.
ReportText heading(const Compared& compared, const Gamma* gamma) {
  ReportText text;
  text.title = "Statistical comparison";
  text.verdict = compared.verdict_text;
  if (gamma != nullptr) {
    text.title =
        fmt::format("Gamma at {:g} %, {:g} mm", 100 * gamma->settings.dose, gamma->settings.distance);
    text.verdict += fmt::format("; {:.2f} % of the points pass", 100 * gamma->pass_rate());
  }
  text.rows = {{"Reference", Redactor().text(dose_text(compared.reference))},
               {"Evaluated", Redactor().text(dose_text(compared.evaluated))}};
  std::ranges::copy(compared.rows, std::back_inserter(text.rows));
  return text;
}

}  // namespace

ComparisonReport comparison_report(const Compared& compared, const CompareOptions& options,
                                   std::span<const fs::path> dose_files) {
  const DoseMap &reference = compared.reference.map, &evaluated = compared.evaluated.map;
  // The doses have been found, or declared, to share their coordinates.
  const std::string& frame =
      (reference.frame_of_reference_uid.empty() ? evaluated : reference).frame_of_reference_uid;
  std::vector<fs::path> named_files(dose_files.begin(), dose_files.end());
  std::ranges::copy(options.structures, std::back_inserter(named_files));

  ComparisonReport report;
  ComparisonExtras extras;
  if (const auto* figures = std::get_if<GammaFigures>(&compared.figures)) extras.gamma = &figures->gamma;
  if (options.ct) extras.density = read_backdrop(*options.ct, frame, named_files);
  if (!options.structures.empty()) {
    report.warnings = add_structures(compared, options.structures, frame, extras);
    report.names = rename_masks(options.structures, extras.dvhs);
  }

  const Redactor redactor = redactor_of(compared, named_files);
  ReportText text = heading(compared, extras.gamma);
  for (const std::string& warning : carried_warnings(compared.reference.origin, compared.evaluated.origin)) {
    const std::size_t own = warning.find(": ") + 2;  // what follows "both runs: " and the like
    text.warnings.push_back(warning.substr(0, own) + redactor.text(warning.substr(own)));
  }
  text.record = redacted_json(record_of(compared, text.warnings, /*with_paths=*/false));
  for (const std::string& warning : report.warnings) text.warnings.push_back(redactor.text(warning));
  report.html = comparison_report_html(std::move(text), reference, evaluated, extras);
  return report;
}

}  // namespace voxgray::commands
