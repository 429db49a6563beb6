#include "formats/ct/tissue_table.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <set>

#include "core/errors.hpp"
#include "formats/ct/calibration_table.hpp"
#include "formats/text/csv_table.hpp"
#include "geometry/limits.hpp"

namespace voxgray {
namespace {

enum TissueColumn : std::uint8_t { kLabel, kName, kMassDensity, kOtherDensity, kTissueColumns };

std::optional<std::size_t> tissue_column(const std::string& word) {
  if (word == "label" || word == "id" || word == "organid") return kLabel;
  if (word == "material") return kName;
  if (names_mass_density(word)) return kMassDensity;
  // Passed over, a column such as "density (kg/m3)" would leave each material its own density.
  if (word.find("density") != std::string::npos) return kOtherDensity;
  return std::nullopt;
}

}  // namespace

std::vector<TissueRow> read_tissue_table(const std::filesystem::path& path,
                                         std::vector<std::string>& warnings) {
  bool has_other_density = false;
  const auto is_header = [&](const std::vector<bool>& named) {
    has_other_density = named[kOtherDensity] && !named[kMassDensity];
    return named[kLabel] && named[kName];
  };
  const CsvLayout layout{.columns = kTissueColumns,
                         .column_of = tissue_column,
                         .is_header = is_header,
                         .needed = "the columns label and material, between commas, semicolons or tabs",
                         .known = "label, material and density_g_cm3",
                         .max_rows = kMaxTissues};
  const std::vector<CsvRow> table = read_csv_table(path, layout, warnings);
  if (has_other_density) {
    throw InputError(
        fmt::format("{}: a column has densities of an unknown kind; expected mass densities under the title "
                    "density_g_cm3",
                    path.string()));
  }

  std::vector<TissueRow> rows;
  std::set<int> labels;
  for (const auto& [where, cells] : table) {
    check_ungrouped(cells[kLabel], "label", {0, kMaxLabel}, where);
    const double label = csv_number(cells[kLabel], "label", {0, kMaxLabel}, where);
    if (label != std::round(label))
      throw InputError(fmt::format("{}: label is {:g}; expected a whole number", where, label));
    TissueRow row{static_cast<int>(label), cells[kName], std::nullopt, where};
    if (!labels.insert(row.label).second)
      throw InputError(
          fmt::format("{}: the label {} stands twice; expected one row for each", where, row.label));
    if (!cells[kMassDensity].empty())
      row.density = csv_number(cells[kMassDensity], "density_g_cm3", kDensityRange, where);
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace voxgray
