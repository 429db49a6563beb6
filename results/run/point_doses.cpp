#include "results/run/point_doses.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/point_dose.hpp"
#include "engine/air_kerma/ctdi_phantom.hpp"

namespace voxgray {
namespace {

/// The record's points, each with the run's dose if it is in the phantom.
Json points_with_doses(const Outcome& outcome, const Json& record) {
  Json points = record.value("points", Json::array());
  for (Json& point : points) {
    const Json& place = point.at("position_mm");
    const std::optional<PointDose> found =
        dose_at_point(outcome.description.phantom->grid, outcome.result.dose, outcome.result.uncertainty,
                      {place.at(0), place.at(1), place.at(2)});
    point["dose_Gy"] = found ? Json(found->dose) : Json();
    point["relative_uncertainty"] = found ? Json(found->uncertainty) : Json();
  }
  return points;
}

/// What a plan lists is its own dose, and so is not set beside the sum of several sources.
std::string point_dose_text(const Json& point, bool is_alone) {
  const std::string name = point.at("name");
  if (point.at("dose_Gy").is_null()) return name + ": outside the phantom";
  const double dose = point.at("dose_Gy");
  std::string text = fmt::format("{}: {:.4g} Gy +- {:.2g} %", name, dose,
                                 100 * point.at("relative_uncertainty").get<double>());
  for (const auto& [key, verb] : {std::pair{"planned_Gy", "lists"}, {"prescribed_Gy", "prescribes"}}) {
    if (!point.contains(key) || !is_alone) continue;
    const double listed = point.at(key);
    text += fmt::format("; the plan {} {:.4g} Gy ({:+.1f} %)", verb, listed, 100 * (dose / listed - 1));
  }
  return text;
}

/// The air kerma in the rods, from their dose to PMMA; null unless the scanner's record has the factors. The
/// rods are the first structures. Few histories score in two of them, so their noise is taken as independent.
Json rod_kermas(const Outcome& outcome, const Json& record) {
  const Json::json_pointer place("/scanner/rods");
  if (!record.contains(place) || outcome.description.quantity != DoseQuantity::kToMedium) return nullptr;
  const Json& rods = record.at(place);
  std::array<double, 2> kerma{}, variance{};  // at the centre, and at the periphery
  for (std::size_t i = 0; i < ctdi::kRodNames.size(); ++i) {
    const StructureDose& rod = outcome.dvh.structures.at(i);
    const std::size_t where = i == 0 ? 0 : 1;
    const double part = rod.mean * rods.at("air_over_pmma").at(where).get<double>() / (i == 0 ? 1 : 4);
    kerma.at(where) += part;
    variance.at(where) += square(part * rod.mean_uncertainty.value_or(1));
  }
  const double weighted = std::lerp(kerma[1], kerma[0], ctdi::kCentreWeight);
  if (weighted == 0) return nullptr;
  const double sigma =
      std::sqrt(square(ctdi::kCentreWeight) * variance[0] + square(1 - ctdi::kCentreWeight) * variance[1]);
  const bool is_index = !rods.at("collimation_mm").is_null();
  const double scale = is_index ? ctdi::kRodLength / rods.at("collimation_mm").get<double>() : 1;
  return {{"quantity", is_index ? "CTDI100" : "mean air kerma"},
          {"centre", scale * kerma[0]},
          {"periphery", scale * kerma[1]},
          {"weighted", scale * weighted},
          {"relative_uncertainty", sigma / weighted}};
}

}  // namespace

TextRows point_dose_rows(const Outcome& outcome) {
  constexpr std::size_t kMostShown = 20;
  const Json record = parse_json(outcome.description.record);
  const Json points = points_with_doses(outcome, record);
  TextRows rows;
  for (std::size_t i = 0; i < std::min(points.size(), kMostShown); ++i)
    rows.emplace_back(i == 0 ? "Points" : "", point_dose_text(points[i], !record.contains("sources")));
  if (points.size() > kMostShown)
    rows.emplace_back("", fmt::format("and {} more, in the record", points.size() - kMostShown));
  if (const Json rods = rod_kermas(outcome, record); !rods.is_null()) {
    const bool is_absolute = outcome.description.unit == DoseUnit::kGray;
    const auto shown = [&](const char* key) { return (is_absolute ? 1000 : 1) * rods.at(key).get<double>(); };
    rows.emplace_back(
        "Rods",
        fmt::format("{} of {:.4g} at the centre, {:.4g} at the periphery, and {:.4g} {} +- {:.2g} % weighted",
                    rods.at("quantity").get<std::string>(), shown("centre"), shown("periphery"),
                    shown("weighted"), is_absolute ? "mGy" : "Gy per history",
                    100 * rods.at("relative_uncertainty").get<double>()));
  }
  return rows;
}

void add_point_doses_to_record(const Outcome& outcome, Json& record) {
  if (record.contains("points")) record["points"] = points_with_doses(outcome, record);
  if (const Json rods = rod_kermas(outcome, record); !rods.is_null()) record["ctdi"] = rods;
}

}  // namespace voxgray
