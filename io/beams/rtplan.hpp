#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/beams/beam_recipes.hpp"
#include "io/dicom_file.hpp"

/// DICOM RT Plan (PS3.3, C.8.8.13 and C.8.8.14). All functions throw InputError.
namespace voxgray {

struct FractionGroup {
  int number = 0, fractions = 0;
  std::vector<BeamLabel> beams;      // those that treat, in the group's order
  std::vector<std::string> skipped;  // the others, each with the reason
};

struct RtBeam {
  PlanBeam delivery;  // without its linac
  double nominal_energy = 0, axis_distance = 0;
  bool flattened = true;
  bool has_bolus = false;
  std::vector<double> leaf_boundaries;  // empty without an MLC
};

class RtPlan {
 public:
  explicit RtPlan(const std::filesystem::path& path);

  [[nodiscard]] const DicomElements& file() const { return file_; }
  [[nodiscard]] std::vector<int> group_numbers() const;
  [[nodiscard]] FractionGroup group(int number) const;
  /// Refuses by name whatever the head's model lacks. `position` replaces the plan's own.
  [[nodiscard]] RtBeam beam(const BeamLabel& label, std::optional<PatientPosition> position) const;

 private:
  [[nodiscard]] DicomElements beam_item(int number) const;
  [[nodiscard]] PatientPosition position_of(const DicomElements& beam) const;

  DicomElements file_;
};

}  // namespace voxgray
