#include "commands/verify/clinic.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "commands/verify/options.hpp"
#include "core/errors.hpp"
#include "core/replace_all.hpp"
#include "core/suggestion.hpp"
#include "formats/files/files.hpp"
#include "geometry/limits.hpp"
#include "input/language/values.hpp"
#include "input/patient/patient_json.hpp"
#include "input/sources/assembly_json.hpp"
#include "input/sources/plan_json.hpp"
#include "results/verify/limits_json.hpp"
#include "setup/case/names.hpp"

namespace voxgray::commands {
namespace {

constexpr std::size_t kMaxEntries = 1000;  // of any list

constexpr std::array<std::pair<std::string_view, std::string ScannerIdentity::*>, 4> kScannerKeys{
    {{"station", &ScannerIdentity::station},
     {"manufacturer", &ScannerIdentity::manufacturer},
     {"model", &ScannerIdentity::model},
     {"serial", &ScannerIdentity::serial}}};

/// A machine is a plan source of the input language that lacks its plan.
PlanSource read_machine(const JsonNode& node, const Locator& locator) {
  node.allow_keys({"linac", "fluence_mode"});
  return read_plan_models(node, locator);
}

std::map<std::string, PlanSource> read_machines(const JsonNode& node, const Locator& locator) {
  if (!node.is_object() || node.keys().empty() || node.keys().size() > kMaxEntries)
    node.fail(fmt::format(R"(1 to {} machines, as in {{"Linac1": {{"linac": "linac.json"}}}})", kMaxEntries));
  std::map<std::string, PlanSource> machines;
  for (const std::string& name : node.keys()) machines[name] = read_machine(node[name], locator);
  return machines;
}

ClinicScanner read_scanner(const JsonNode& node, const Locator& locator) {
  node.allow_keys({"station", "manufacturer", "model", "serial", "kV", "calibration"});
  ClinicScanner entry;
  for (const auto& [key, field] : kScannerKeys) {
    if (node[key].present()) entry.scanner.*field = read_name(node[key]);
  }
  entry.scanner.kilovolts = node["kV"].optional_number({20, 10'000});
  if (!node["calibration"].present())
    node["calibration"].fail(fmt::format("a CSV file, a list of rows, or {:?}", kSchneiderName));
  entry.calibration = read_calibration(node["calibration"], locator);
  return entry;
}

std::vector<std::string> read_patterns(const JsonNode& node) {
  if (!node.present()) return {};
  std::vector<std::string> patterns;
  for (const JsonNode& item : node.is_list() ? node.items(0, kMaxEntries, "names") : std::vector{node})
    patterns.push_back(read_name(item));
  return patterns;
}

ClinicStructures read_roles(const JsonNode& node) {
  constexpr std::array<std::string_view, 2> kOutsideRules{"clear", "keep"};
  if (!node.present()) return {};
  node.allow_keys({"body", "targets", "organs", "ignore", "overrides", "outside_body"});
  ClinicStructures structures{read_patterns(node["body"]),
                              read_patterns(node["targets"]),
                              read_patterns(node["organs"]),
                              read_patterns(node["ignore"]),
                              {}};
  if (node["overrides"].present()) {
    for (const JsonNode& item : node["overrides"].items(0, kMaxEntries, "overrides"))
      structures.overrides.push_back(read_override(item));
  }
  structures.clears_outside_body =
      !node["outside_body"].present() || node["outside_body"].choice(kOutsideRules) == 0;
  return structures;
}

/// How many things the entry says of the scanner, or nothing if one of them is untrue.
std::optional<int> closeness(const ScannerIdentity& entry, const ScannerIdentity& scanner) {
  constexpr double kSameVoltage = 0.5;  // kV
  int count = 0;
  for (const auto& [key, field] : kScannerKeys) {
    if ((entry.*field).empty()) continue;
    if (entry.*field != scanner.*field) return std::nullopt;
    ++count;
  }
  if (!entry.kilovolts) return count;
  if (std::abs(*entry.kilovolts - scanner.kilovolts.value_or(0)) > kSameVoltage) return std::nullopt;
  return count + 1;
}

}  // namespace

const PlanSource& Clinic::machine(const std::string& machine_name, const std::string& whose) const {
  if (file.empty()) return machines.begin()->second;
  if (const auto found = machines.find(machine_name); found != machines.end()) return found->second;
  std::vector<std::string_view> names;
  for (const auto& [listed, source] : machines) names.emplace_back(listed);
  throw InputError(fmt::format("{} is for the machine {:?}, which {} does not list; expected {}", whose,
                               machine_name, file, list_choices(names, machine_name)));
}

CalibrationCase Clinic::calibration(const ScannerIdentity& scanner) const {
  if (file.empty()) return {};
  std::vector<std::optional<int>> fits;
  for (const ClinicScanner& entry : scanners) fits.push_back(closeness(entry.scanner, scanner));
  const auto best = std::ranges::max_element(fits);
  if (best == fits.end() || !*best) {
    throw InputError(
        fmt::format("{}: scanners has no entry for the CT's scanner, {}; add one with its calibration", file,
                    scanner_text(scanner)));
  }
  if (const auto other = std::find(best + 1, fits.end(), *best); other != fits.end()) {
    throw InputError(
        fmt::format("{}: scanners[{}] and scanners[{}] both fit the CT's scanner, {}; expected one", file,
                    best - fits.begin(), other - fits.begin(), scanner_text(scanner)));
  }
  return scanners[static_cast<std::size_t>(best - fits.begin())].calibration;
}

Clinic read_clinic(const std::optional<std::filesystem::path>& path) {
  Clinic clinic;
  if (!path) {
    clinic.machines[""] =
        read_machine(JsonNode::parse(R"({"linac": "typical"})", "without `clinic`", "built-in"), {});
    return clinic;
  }
  clinic.file = path->string();
  const JsonNode root = JsonNode::parse(read_text(*path, JsonNode::kMaxBytes), clinic.file);
  root.allow_keys({"name", "machines", "scanners", "dose_to", "voxel_mm", "tolerances", "ssd_tolerance_mm",
                   "structures", "materials", "sealed_models", "decay_in_treatment"});
  const Locator locator{path->parent_path()};
  if (root["name"].present()) clinic.name = read_name(root["name"]);
  if (root["decay_in_treatment"].present()) clinic.decays_in_treatment = root["decay_in_treatment"].flag();
  const bool has_sealed = root["sealed_models"].present();  // and then may have nothing else
  if (has_sealed) {
    for (const JsonNode& item : root["sealed_models"].items(1, kMaxEntries, "source models"))
      clinic.sealed_models.push_back(read_capsule_model(item, locator));
  }
  if (!has_sealed || root["machines"].present()) clinic.machines = read_machines(root["machines"], locator);
  if (!has_sealed || root["scanners"].present()) {
    for (const JsonNode& item : root["scanners"].items(1, kMaxEntries, "scanners"))
      clinic.scanners.push_back(read_scanner(item, locator));
  }
  if (root["materials"].present()) clinic.materials = read_materials(root["materials"]);
  clinic.structures = read_roles(root["structures"]);
  if (root["dose_to"].present())
    clinic.dose_to = static_cast<DoseQuantity>(root["dose_to"].choice(kDoseQuantityNames));
  clinic.voxel_mm = root["voxel_mm"].optional_number(kVerifyVoxelRange);
  clinic.limits = read_check_limits(root["tolerances"]);
  if (const auto tolerance = root["ssd_tolerance_mm"].optional_number({1, 20}))
    clinic.ssd = {*tolerance, 2 * *tolerance};
  return clinic;
}

bool matches(const std::string& pattern, const std::string& name) {
  std::string plain = pattern;
  replace_all(plain, "[", "[[]");  // names have brackets, so those must not begin a class of letters
  return ::fnmatch(plain.c_str(), name.c_str(), FNM_CASEFOLD | FNM_NOESCAPE) == 0;
}

std::string scanner_text(const ScannerIdentity& scanner) {
  std::vector<std::string> parts;
  for (const auto& [key, field] : kScannerKeys) {
    if (!(scanner.*field).empty()) parts.push_back(fmt::format("{} {:?}", key, scanner.*field));
  }
  if (scanner.kilovolts) parts.push_back(fmt::format("{:g} kV", *scanner.kilovolts));
  return parts.empty() ? "which it does not name" : fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace voxgray::commands
