#include "io/comparison_record.hpp"

#include <fmt/format.h>

#include <cmath>
#include <system_error>

#include "core/errors.hpp"
#include "io/files.hpp"
#include "io/record_json.hpp"

namespace voxgray {
namespace {

namespace fs = std::filesystem;

/// Rises only when a field goes or changes its meaning.
constexpr int kRecordVersion = 1;

Json dose_json(const DoseMap& map) {
  return {{"path", map.name},
          {"unit", map.unit.empty() ? Json() : Json(map.unit)},
          {"has_uncertainty", !map.sigma.empty()}};
}

Json difference_json(const Difference& difference) {
  return {{"difference_percent", 100 * difference.value},
          {"noise_allowance_percent", 100 * difference.allowance}};
}

Json bins_json(const Comparison& comparison) {
  Json worst;
  if (const auto& bin = comparison.worst_bin) {
    worst = difference_json(*bin);
    worst["position_mm"] = {bin->position.x, bin->position.y, bin->position.z};
  }
  return {{"passed", comparison.failed_bins == 0},
          {"tolerance_percent", 100 * comparison.tolerances.bin},
          {"threshold_percent", 100 * comparison.tolerances.threshold},
          {"size", comparison.size},
          {"tested", comparison.tested_bins},
          {"too_noisy", comparison.noisy_bins},
          {"failed", comparison.failed_bins},
          {"rms_difference_percent", 100 * comparison.rms_difference},
          {"rms_noise_percent", 100 * comparison.rms_noise},
          {"noise_allowance_percent", 100 * comparison.typical_allowance},
          {"worst", worst}};
}

Json gamma_json(const Gamma& gamma) {
  const GammaSettings& settings = gamma.settings;
  // Without the last digit's noise, which would turn 7 into 7.000000000000001.
  const auto percent = [](double fraction) { return std::round(1e14 * fraction) / 1e12; };
  return {{"pass_rate_percent", percent(gamma.pass_rate())},
          {"required_pass_rate_percent", percent(settings.min_pass_rate)},
          {"points", gamma.points},
          {"passed_points", gamma.passed_points},
          {"points_outside", gamma.outside_points},
          {"mean", gamma.mean},
          {"dose_percent", percent(settings.dose)},
          {"distance_mm", settings.distance},
          {"local", settings.local},
          {"normalisation", settings.normalisation ? "given" : "reference maximum"},
          {"normalisation_dose", gamma.normalisation},
          {"threshold_percent", percent(settings.threshold)},
          {"threshold_applies_to", "reference"},
          {"dimensions", gamma.dimensions},
          {"interpolated", settings.interpolate},
          {"accuracy", settings.interpolate ? kGammaAccuracy : 0},
          {"cap", kGammaCap}};
}

Json record_head(const DoseMap& reference, const DoseMap& evaluated, bool passed) {
  return {{"format_version", kRecordVersion},
          {"voxgray_version", VOXGRAY_VERSION},
          {"passed", passed},
          {"reference", dose_json(reference)},
          {"evaluated", dose_json(evaluated)}};
}

std::string text_of(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + '\n';
}

bool replaceable(const fs::path& path) {
  if (!fs::is_regular_file(path)) return false;
  if (fs::is_empty(path)) return true;
  const Json json = Json::parse(open_file(path), nullptr, /*allow_exceptions=*/false);
  return json.contains("voxgray_version") && json.contains("evaluated");
}

}  // namespace

std::string comparison_record_text(const DoseMap& reference, const DoseMap& evaluated,
                                   const Comparison& comparison, bool passed) {
  Json json = record_head(reference, evaluated, passed);
  json["conclusive"] = comparison.conclusive();
  json["maximum_dose"] = comparison.maximum;
  json["bins"] = bins_json(comparison);
  json["mean"] = {{"passed", comparison.mean_passed()},
                  {"tolerance_percent", 100 * comparison.tolerances.mean}};
  json["mean"].update(difference_json(comparison.mean));
  Json& test = json["statistical_test"];
  if (const auto& p_value = comparison.p_value) {
    test = {
        {"consistent", *p_value >= kSignificanceLevel}, {"level", kSignificanceLevel}, {"p_value", *p_value}};
  }
  json["notes"] = comparison.notes;
  return text_of(json);
}

std::string gamma_record_text(const DoseMap& reference, const DoseMap& evaluated, const Gamma& gamma) {
  Json json = record_head(reference, evaluated, gamma.passed());
  json["gamma"] = gamma_json(gamma);
  json["notes"] = gamma.notes;
  return text_of(json);
}

void check_comparison_record(const fs::path& path) {
  std::error_code reported_on_writing;
  if (fs::exists(path, reported_on_writing) && !replaceable(path)) {
    throw InputError(
        fmt::format("{} exists and is not the record of a comparison; choose another name", path.string()));
  }
  check_output_file(path, /*overwrite=*/true);
}

void write_comparison_record(const fs::path& path, const std::string& text) {
  check_comparison_record(path);
  publish_file(path, /*overwrite=*/true, [&](const fs::path& staged) { write_text(staged, text); });
}

}  // namespace voxgray
