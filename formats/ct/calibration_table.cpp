#include "formats/ct/calibration_table.hpp"

#include <algorithm>
#include <cstdint>

#include "formats/text/csv_table.hpp"
#include "geometry/limits.hpp"

namespace voxgray {
namespace {

/// In g/cm³. Planning systems round the density of air to 0.
constexpr double kRoundedAwayAir = 0.0012;

enum Column : std::uint8_t { kCtNumber, kDensity, kMaterial, kColumnCount };

std::optional<std::size_t> column_of(std::string word) {
  const auto among = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
  };
  if (word.size() > 2 && word.ends_with("hu"))
    word.erase(word.size() - 2);  // the unit, as in "CT number [HU]"
  if (among({"hu", "huvalue", "ctnumber", "ctvalue", "hounsfield", "hounsfieldunit", "hounsfieldunits"}))
    return kCtNumber;
  if (among({"material"})) return kMaterial;
  if (names_mass_density(word)) return kDensity;
  return std::nullopt;
}

}  // namespace

bool names_mass_density(std::string_view word) {
  for (const std::string_view kind : {"mass", "physical"}) {
    if (word.starts_with(kind)) word.remove_prefix(kind.size());
  }
  const std::initializer_list<std::string_view> titles{"density", "densitygcm3", "densitygcm", "densitygcc",
                                                       "densitygml"};
  return std::ranges::count(titles, word) > 0;
}

std::vector<CalibrationRow> read_calibration_table(const std::filesystem::path& path,
                                                   std::vector<std::string>& warnings) {
  const CsvLayout layout{
      .columns = kColumnCount,
      .column_of = column_of,
      .is_header = [](const std::vector<bool>& named) { return named[kCtNumber] && named[kDensity]; },
      .needed =
          "the columns hu and density_g_cm3, between commas, semicolons or tabs; the density must be the "
          "mass density in g/cm3, not an electron density",
      .known = "hu, density_g_cm3 and material",
      .max_rows = kMaxCalibrationRows};
  std::vector<CalibrationRow> rows;
  for (const auto& [where, cells] : read_csv_table(path, layout, warnings)) {
    CalibrationRow& row = rows.emplace_back();
    row.where = where;
    check_ungrouped(cells[kCtNumber], "hu", kCtNumberRange, where);  // no density is in the thousands
    row.ct_number = csv_number(cells[kCtNumber], "hu", kCtNumberRange, where);
    row.material = cells[kMaterial];
    if (cells[kDensity].empty() && !row.material.empty()) continue;
    const double density = csv_number(cells[kDensity], "density_g_cm3", {0, kDensityRange.max}, where);
    row.density = density > 0 ? std::max(density, kDensityRange.min) : kRoundedAwayAir;
  }
  return rows;
}

}  // namespace voxgray
