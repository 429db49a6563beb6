#include "io/comparison_record.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <system_error>

#include "core/errors.hpp"
#include "io/files.hpp"

namespace voxgray {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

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

bool replaceable(const fs::path& path) {
  if (!fs::is_regular_file(path)) return false;
  if (fs::is_empty(path)) return true;
  return Json::parse(open_file(path), nullptr, /*allow_exceptions=*/false).contains("statistical_test");
}

}  // namespace

std::string comparison_record_text(const DoseMap& reference, const DoseMap& evaluated,
                                   const Comparison& comparison, bool passed) {
  Json json;
  json["format_version"] = kRecordVersion;
  json["voxgray_version"] = VOXGRAY_VERSION;
  json["passed"] = passed;
  json["conclusive"] = comparison.conclusive();
  json["reference"] = dose_json(reference);
  json["evaluated"] = dose_json(evaluated);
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
  return json.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + '\n';
}

void write_comparison_record(const fs::path& path, const std::string& text) {
  std::error_code error;
  const fs::path target =
      fs::weakly_canonical(fs::current_path() / path, error);  // through a link, not over it
  if (error) throw InputError(fmt::format("{}: cannot be written: {}", path.string(), error.message()));
  if (fs::exists(path, error) && !replaceable(path)) {
    throw InputError(
        fmt::format("{} exists and is not the record of a comparison; choose another name", path.string()));
  }
  const StagingFolder staging(target.parent_path());
  const fs::path staged = staging.path() / "comparison.json";
  write_text(staged, text);
  sync_file(staged);
  fs::rename(staged, target);
}

}  // namespace voxgray
