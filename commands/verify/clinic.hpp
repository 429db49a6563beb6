#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/second_check/limits.hpp"
#include "engine/problem/problem.hpp"
#include "formats/export/export_index.hpp"
#include "setup/case/patient_case.hpp"
#include "setup/case/plan_source.hpp"
#include "setup/case/sealed_source.hpp"

/// The clinic's file: what a second check needs to know beyond the export. docs/verify.md has its keys. All
/// functions throw InputError.
namespace voxgray::commands {

/// What a CT must say of its scanner, for a calibration to hold. What is empty may be anything.
struct ClinicScanner {
  ScannerIdentity scanner;
  CalibrationCase calibration;
};

/// Each name is a pattern for `matches`.
struct ClinicStructures {
  std::vector<std::string> body, targets, organs, ignored;
  std::vector<OverrideCase> overrides;
  bool clears_outside_body = true;
};

struct Clinic {
  std::string file;  // empty if there is none, and the built-in models and calibration stand for all
  std::string name;
  std::map<std::string, PlanSource> machines;  // each with its models, and as yet without a plan
  std::vector<ClinicScanner> scanners;
  std::vector<std::shared_ptr<const CapsuleModel>> sealed_models;  // if empty, the built-in ones
  std::optional<bool> decays_in_treatment;                         // as a brachytherapy plan's
  std::vector<MaterialCase> materials;
  ClinicStructures structures;
  std::optional<DoseQuantity> dose_to;
  std::optional<double> voxel_mm;
  CheckLimits limits;
  /// In mm. The tolerance is below the 3 mm by which an isocentre must not be off; both are our judgement.
  Limits ssd{2.5, 5};

  /// `whose` names the beam, for a refusal.
  [[nodiscard]] const PlanSource& machine(const std::string& machine_name, const std::string& whose) const;
  /// That of the entry which says the most about the scanner, among those that fit.
  [[nodiscard]] CalibrationCase calibration(const ScannerIdentity& scanner) const;
};

Clinic read_clinic(const std::optional<std::filesystem::path>& path);

/// Whether a structure's name fits a pattern in which * and ? stand for any text and any letter. Letter case
/// does not count.
bool matches(const std::string& pattern, const std::string& name);

/// As the keys of an entry in the clinic's file.
std::string scanner_text(const ScannerIdentity& scanner);

}  // namespace voxgray::commands
