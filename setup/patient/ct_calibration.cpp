#include "setup/patient/ct_calibration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "core/errors.hpp"
#include "geometry/limits.hpp"
#include "physics/composition.hpp"
#include "setup/case/names.hpp"
#include "setup/patient/schneider.hpp"

namespace voxgray {
namespace {

/// A table that was measured on a phantom's inserts falls a little where plastic gives way to water or to
/// bone: by 5 % from polystyrene to water. A mistyped row falls further.
constexpr double kLargestFall = 0.1;
/// In g/cm³. No mineral of the body is much denser, and a table must not seem to hold a metal.
constexpr double kDensestBone = 3;
/// In g/cm³, between titanium's 4.5 and steel's 8.
constexpr double kLeastSteelDensity = 6;

constexpr double kAirDensity = 0.0012;  // g/cm³
/// In HU: the width within which the mass density steps at the border of two materials.
constexpr double kStepWidth = 1e-4;

/// The electron density relative to water that a material has at 1 g/cm³.
double electrons_at_unit_density(const Material& material) {
  return electrons_per_gram(material) / electrons_per_gram(builtin_material("water"));
}

/// What the densities of a table's rows count.
struct DensityScale {
  bool counts_electrons = false;

  /// A material's density in g/cm³, on this scale.
  [[nodiscard]] double of(double density, std::string_view material) const {
    if (!counts_electrons) return density;
    return density * electrons_at_unit_density(builtin_material(material));
  }
  [[nodiscard]] std::string_view unit() const {
    return counts_electrons ? "times water's electrons" : "g/cm3";
  }
};

bool has_density(const CalibrationRow& row) {
  return row.density.has_value();
}

bool has_material(const CalibrationRow& row) {
  return !row.material.empty();
}

/// A band of material begins at its row, so the lowest CT number needs one.
void check_lowest_has_material(const std::vector<CalibrationRow>& rows) {
  const CalibrationRow& lowest = *std::ranges::min_element(
      rows, {}, [](const CalibrationRow& row) { return std::pair(row.ct_number, !has_material(row)); });
  if (!has_material(lowest))
    throw InputError(fmt::format("{}: the lowest CT number has no material; expected one", lowest.where));
}

DensityScale scale_of(const std::vector<CalibrationRow>& rows) {
  const DensityScale scale{std::ranges::find_if(rows, has_density)->counts_electrons};
  for (const CalibrationRow& row : rows) {
    if (!has_density(row) || row.counts_electrons == scale.counts_electrons) continue;
    throw InputError(fmt::format(
        "{}: the table mixes density_g_cm3 and relative_electron_density; expected one of them", row.where));
  }
  return scale;
}

Calibration join_rows(std::vector<CalibrationRow> rows, DensityScale scale, MaterialList& materials,
                      Warnings& warnings) {
  std::ranges::stable_sort(rows, {}, &CalibrationRow::ct_number);
  Calibration table;
  auto& [points, bands] = table;
  for (const CalibrationRow& row : rows) {
    const bool repeats_point =
        has_density(row) && !points.empty() && points.back().ct_number == row.ct_number;
    const bool repeats_band = has_material(row) && !bands.empty() && bands.back().from == row.ct_number;
    if (repeats_point || repeats_band) {
      throw InputError(fmt::format("{}: hu {:g} stands twice; expected one density and one material for it",
                                   row.where, row.ct_number));
    }
    const bool follows_matter = !points.empty() && points.back().density > kMaxGasDensity;
    // A table that was made of electron densities steps where its material changes.
    const bool is_step =
        follows_matter && has_material(row) && row.ct_number - points.back().ct_number < 2 * kStepWidth;
    if (row.density && follows_matter && !is_step &&
        *row.density < (1 - kLargestFall) * points.back().density) {
      warnings.doubt(
          "falling_calibration",
          fmt::format("{}: the density falls from {:g} to {:g} {} as the CT number rises; correct the row",
                      row.where, points.back().density, *row.density, scale.unit()));
    }
    // Planning systems round air's electron density to 0.
    if (row.density)
      points.push_back({row.ct_number, *row.density > 0 ? *row.density : scale.of(kAirDensity, "air")});
    if (has_material(row))
      bands.push_back({row.ct_number, materials.name(row.material, row.where + ": material")});
  }
  return table;
}

/// A scanner's table often ends at its densest insert, and teeth and compact bone lie above that. Bone is
/// soft tissue with a share of mineral, so its density goes on along the line from water through the last
/// row. Two last rows of one density say that the table is meant to level off.
void continue_bone(Calibration& table, DensityScale scale) {
  const auto bone = [&](double density) { return scale.of(density, "cortical_bone"); };
  const Calibration::Point last = table.points.back();
  const bool ends_in_bone = last.ct_number >= 300 && last.ct_number < kHighestTissueNumber &&
                            last.density >= bone(1.15) && last.density <= bone(2.5);
  const bool levels_off = table.points.end()[-2].density >= last.density;
  if (!ends_in_bone || levels_off || !is_in_hounsfield_units(table)) return;
  const double water = table.fill(0).density;
  if (water >= last.density) return;
  const double slope = (last.density - water) / last.ct_number;
  const double density = water + slope * kHighestTissueNumber;
  const double densest_from = std::floor((bone(kDensestBone) - water) / slope);
  if (densest_from < kHighestTissueNumber) table.points.push_back({densest_from, bone(kDensestBone)});
  table.points.push_back({kHighestTissueNumber, std::min(density, bone(kDensestBone))});
}

/// Schneider's materials end with bone. A table that goes on to the densities of metals means metals there.
void add_metal_bands(Calibration& table, DensityScale scale, std::string_view where,
                     MaterialList& materials) {
  auto& [points, bands] = table;
  for (const auto& [name, mass_density] :
       {std::pair("titanium", kLeastMetalDensity), std::pair("stainless_steel", kLeastSteelDensity)}) {
    const double density = scale.of(mass_density, name);
    const auto above = std::ranges::find_if(
        points, [&](const Calibration::Point& point) { return point.density >= density; });
    if (above == points.begin() || above == points.end()) continue;
    const Calibration::Point below = above[-1];
    const double share = (density - below.density) / (above->density - below.density);
    const double from = std::floor(std::lerp(below.ct_number, above->ct_number, share));
    std::erase_if(bands, [&](const Calibration::Band& band) { return band.from >= from; });
    bands.push_back({from, materials.name(name, where)});
  }
}

/// Turns electron densities into the mass densities at which each band's material has them. Within a band the
/// two are proportional, so a point on either side of each border keeps the electron density exact.
Calibration in_mass_densities(Calibration table, const MaterialList& materials) {
  const Calibration::Point first = table.points.front(), last = table.points.back();
  // A table that levels off does so through the bands beyond it too.
  if (table.points.end()[-2].density == last.density && table.bands.back().from >= last.ct_number &&
      table.bands.back().from < kHighestTissueNumber)
    table.points.push_back({table.bands.back().from + 1, last.density});
  std::set<double> numbers;
  for (const Calibration::Point& point : table.points) numbers.insert(point.ct_number);
  for (const Calibration::Band& band : table.bands) {
    if (band.from - kStepWidth > first.ct_number && band.from <= table.points.back().ct_number)
      numbers.insert({band.from - kStepWidth, band.from});
  }
  Calibration converted{{}, table.bands};
  for (const double number : numbers) {
    const auto [material, electrons] = table.fill(number);
    const double density = electrons / electrons_at_unit_density(materials[material]);
    converted.points.push_back({number, std::clamp(density, kDensityRange.min, kDensityRange.max)});
  }
  return converted;
}

void doubt_scale(const Calibration& table, DensityScale scale, std::string_view where, std::string_view name,
                 Warnings& warnings) {
  if (is_in_hounsfield_units(table)) return;
  const double water = table.fill(0).density;
  const std::string_view advice = scale.counts_electrons && water > 1
                                      ? "if it counts electrons in a cm3, divide it by water's 3.34e23"
                                      : "if it counts from air at 0, take 1000 from its CT numbers";
  warnings.doubt("not_hounsfield",
                 fmt::format("{}: the calibration ({}) gives {:.3g} {} at 0 HU, which is water; {}", where,
                             name, water, scale.unit(), advice));
}

}  // namespace

CtCalibration set_up_calibration(const CalibrationCase& asked, const PhantomRules& rules,
                                 MaterialList& materials, Warnings& warnings) {
  std::string name = "the input's own table";
  std::vector<CalibrationRow> rows = asked.rows;
  if (asked.file) {
    name = asked.file->string();
    rows = read_calibration_table(*asked.file, warnings.lines);
  } else if (rows.empty()) {
    name = kSchneiderName;
    rows = schneider_densities();
  }
  if (std::ranges::count_if(rows, has_density) < 2) asked.quote.fail("a table with at least two densities");

  const DensityScale scale = scale_of(rows);
  const bool names_materials = std::ranges::any_of(rows, has_material);
  if (names_materials) {
    check_lowest_has_material(rows);
  } else {
    std::ranges::move(schneider_bands(), std::back_inserter(rows));
  }
  Calibration table = join_rows(std::move(rows), scale, materials, warnings);
  doubt_scale(table, scale, asked.quote.where, name, warnings);
  if (rules.extends_calibration) {
    continue_bone(table, scale);
    if (!names_materials) add_metal_bands(table, scale, asked.quote.where, materials);
  }
  if (scale.counts_electrons) table = in_mass_densities(std::move(table), materials);
  return {std::move(table), std::move(name)};
}

CalibrationCase resolved_calibration(const Calibration& table, const MaterialList& materials) {
  std::map<double, CalibrationRow> rows;
  for (const auto& [ct_number, density] : table.points) rows[ct_number] = {ct_number, density, {}, {}};
  for (const auto& [from, material] : table.bands) {
    rows[from].ct_number = from;
    rows[from].material = materials[material].name;
  }
  // The lowest band holds for all below it, and a case must name it in its first row.
  rows.begin()->second.material = materials[table.bands.front().material].name;
  CalibrationCase resolved;
  for (const auto& [ct_number, row] : rows) resolved.rows.push_back(row);
  return resolved;
}

bool is_in_hounsfield_units(const Calibration& table) {
  const double density = table.fill(0).density;
  return density > 0.8 && density < 1.3;
}

}  // namespace voxgray
