#include <fmt/format.h>

#include <filesystem>
#include <utility>

#include "apps/compare.hpp"
#include "core/errors.hpp"
#include "io/files.hpp"
#include "io/report/backdrop.hpp"
#include "io/report/report.hpp"
#include "io/structures/structured_dose.hpp"

namespace voxgray {

namespace fs = std::filesystem;

void check_report_file(const CompareArguments& arguments) {
  if (!arguments.report) return;
  if (fs::path(*arguments.report).extension() != ".html")
    throw InputError(
        fmt::format("--report is \"{}\"; expected a name that ends in .html", *arguments.report));
  check_output_file(*arguments.report, arguments.overwrite);
}

void write_report(const CompareArguments& arguments, const DoseMap& reference, const DoseMap& evaluated,
                  const Gamma* gamma, Rows rows, const std::string& record) {
  if (!arguments.report) return;
  ReportText text;
  const fs::path first_path = arguments.reference, second_path = arguments.evaluated;
  const bool distinct = first_path.has_filename() && second_path.has_filename() &&
                        first_path.filename() != second_path.filename();
  text.title = fmt::format("{} against {}", (distinct ? second_path.filename() : second_path).string(),
                           (distinct ? first_path.filename() : first_path).string());
  text.verdict = rows.back().second;
  if (gamma != nullptr)
    text.verdict += fmt::format(": {:.2f} % of the points pass", 100 * gamma->pass_rate());
  rows.pop_back();
  text.rows = std::move(rows);
  text.record = record;

  // The doses have been found, or declared, to share their coordinates.
  const std::string& frame =
      (reference.frame_of_reference_uid.empty() ? evaluated : reference).frame_of_reference_uid;
  ComparisonExtras extras;
  extras.gamma = gamma;
  if (arguments.ct) extras.density = read_backdrop(*arguments.ct, frame);
  if (!arguments.structures.empty()) {
    const std::vector<fs::path> files(arguments.structures.begin(), arguments.structures.end());
    StructuredDose first = place_structures(reference, files, frame);
    extras.dvhs = {std::move(first.dvh), place_structures(evaluated, files, frame).dvh};
    if (!first.resampled) extras.outlined = std::move(first.structures);
    text.warnings = std::move(first.warnings);
  }
  const std::string html = comparison_report_html(std::move(text), reference, evaluated, extras);
  publish_file(*arguments.report, arguments.overwrite,
               [&](const fs::path& staged) { write_text(staged, html); });
}

}  // namespace voxgray
