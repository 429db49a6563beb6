#include "io/structures/dvh_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <vector>

#include "io/files.hpp"

namespace voxgray {
namespace {

constexpr double kCubicMillimetres = 1000;  // in a cm³

/// Quoted as in RFC 4180. A spreadsheet takes even a quoted "=1+1" for a formula, unless an apostrophe leads.
std::string csv_text(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  const bool formula = first != text.npos && std::string_view("=+-@").find(text[first]) != text.npos;
  std::string quoted = formula ? "\"'" : "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

bool has_masses(const Dvh& dvh) {
  return !dvh.structures.empty() && dvh.structures.front().mass;
}

std::string structures_csv(const Dvh& dvh, std::string_view unit) {
  std::string csv = fmt::format(
      "structure,volume_cm3,outside_cm3,dose_unit,mean,mean_relative_uncertainty,minimum,D{},maximum{}{}\n",
      fmt::join(kDoseLevels, ",D"), has_masses(dvh) ? ",mass_g,mean_by_mass" : "",
      dvh.activity_unit.empty() ? "" : ",activity,activity_unit");
  for (const StructureDose& row : dvh.structures) {
    csv += fmt::format("{},{:.6g},{:.6g},{},", csv_text(row.name), row.volume / kCubicMillimetres,
                       row.outside_volume / kCubicMillimetres, csv_text(unit));
    csv += row.volume == 0
               ? std::string(kDoseLevels.size() + 3, ',')
               : fmt::format("{:.6g},{},{:.6g},{:.6g},{:.6g}", row.mean,
                             row.mean_uncertainty ? fmt::format("{:.4g}", *row.mean_uncertainty) : "",
                             row.minimum, fmt::join(row.levels, ","), row.maximum);
    if (row.mass)
      csv += fmt::format(",{:.6g},{}", *row.mass,
                         row.volume == 0 ? "" : fmt::format("{:.6g}", row.mean_by_mass));
    if (row.activity) csv += fmt::format(",{:.6g},{}", *row.activity, csv_text(dvh.activity_unit));
    csv += '\n';
  }
  return csv;
}

std::string dvh_csv(const Dvh& dvh, std::string_view unit) {
  std::string csv = csv_text(unit.empty() ? "dose" : fmt::format("dose ({})", unit));
  for (const StructureDose& column : dvh.structures) csv += ',' + csv_text(column.name);
  csv += '\n';
  const std::size_t rows = dvh.structures.empty() ? 0 : dvh.structures.front().cumulative.size();
  for (std::size_t row = 0; row < rows; ++row) {
    fmt::format_to(std::back_inserter(csv), "{:.6g}", static_cast<double>(row) * dvh.step);
    for (const StructureDose& column : dvh.structures) {
      csv += ',';
      if (column.volume > 0) fmt::format_to(std::back_inserter(csv), "{:.6g}", 100 * column.cumulative[row]);
    }
    csv += '\n';
  }
  return csv;
}

}  // namespace

void write_dvh_files(const std::filesystem::path& folder, const Dvh& dvh, std::string_view unit) {
  write_text(folder / kDvhFileNames[0], structures_csv(dvh, unit));
  write_text(folder / kDvhFileNames[1], dvh_csv(dvh, unit));
}

std::string structure_table_text(const Dvh& dvh, std::string_view unit) {
  const std::string title = fmt::format("Structure ({})", unit.empty() ? "unit not stated" : unit);
  std::size_t width = title.size();
  for (const StructureDose& row : dvh.structures) width = std::max(width, row.name.size());
  const bool uncertain =
      std::ranges::any_of(dvh.structures, [](const auto& row) { return row.mean_uncertainty.has_value(); });
  const std::size_t activity_width = std::max<std::size_t>(10, dvh.activity_unit.size());

  std::string text = fmt::format("{:<{}} {:>10}", title, width, "cm3");
  if (has_masses(dvh)) text += fmt::format(" {:>10}", "g");
  if (!dvh.activity_unit.empty()) text += fmt::format(" {:>{}}", dvh.activity_unit, activity_width);
  text += fmt::format(" {:>10}{}", "mean", uncertain ? "    +- %" : "");
  for (const int level : kDoseLevels) text += fmt::format(" {:>10}", fmt::format("D{}", level));
  text += '\n';
  for (const StructureDose& row : dvh.structures) {
    std::string name = row.name;
    std::ranges::replace_if(name, [](unsigned char letter) { return letter < ' '; }, '?');
    text += fmt::format("{:<{}} {:>10.5g}", name, width, row.volume / kCubicMillimetres);
    if (row.mass) text += fmt::format(" {:>10.5g}", *row.mass);
    if (row.activity) text += fmt::format(" {:>{}.4g}", *row.activity, activity_width);
    if (row.volume > 0) {
      text += fmt::format(" {:>10.4g}", row.mean);
      if (row.mean_uncertainty) text += fmt::format(" {:>7.3g}", 100 * *row.mean_uncertainty);
      text += fmt::format(" {:>10.4g}", fmt::join(row.levels, " "));
    }
    if (row.outside_volume > 0) {
      text += fmt::format("  ({:.3g} % of it lies outside the grid, and is left out)",
                          100 * row.outside_volume / (row.outside_volume + row.volume));
    }
    text += '\n';
  }
  return text;
}

}  // namespace voxgray
