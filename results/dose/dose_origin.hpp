#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/dose_map.hpp"
#include "analysis/verdict.hpp"
#include "formats/dose/rtdose.hpp"
#include "geometry/phantom.hpp"
#include "results/dose/structured_dose.hpp"
#include "results/run/outcome.hpp"

/// What a dose says that it is of, so that a comparison can object to two doses of different things.
namespace voxgray {

/// Whom and what a dose belongs to, from its DICOM header or from its run's record. What neither states is
/// empty.
struct DoseOrigin {
  DicomContext patient;
  DoseSum sum;
  bool relative = false;  // an RTDOSE that is not in Gy

  // Only a run's record tells these.
  std::filesystem::path record;
  std::string quantity;  // "dose to water" or "dose to medium", or a part of it
  std::uint64_t histories = 0;
  std::uint64_t fractions = 0;
  bool whole_plan = false;    // `sum` names all the plan's beams and fraction groups
  bool part_of_plan = false;  // it leaves out some that deliver a dose
  bool of_nuclides = false;
  bool whole_voxels = false;  // its structures were rounded; see SourceNeeds::whole_voxels
  bool has_bodies = false, has_applicators = false;  // sealed sources may have displaced tissue
  std::vector<std::string> warnings;
  std::string input;                                         // resolved, as JSON
  double phantom_mass = 0;                                   // g
  std::shared_ptr<const Phantom> phantom;                    // only of a run in memory
  std::shared_ptr<const std::vector<Structure>> structures;  // likewise
  std::vector<TissueShare> displaced;                        // likewise

  /// True for the alphas' part of a run, which has no noise, not even where it is zero.
  [[nodiscard]] bool is_exact() const;
};

struct SourcedDose {
  DoseMap map;
  DoseOrigin origin;
};

/// As read_dose_volume, and refuses values that no dose has.
SourcedDose read_sourced_dose(const std::filesystem::path& path);

/// Of a run in memory: what read_sourced_dose would find in its folder.
DoseOrigin dose_origin(const Outcome& outcome);

/// "the whole plan", "beam 2, for one fraction" and the like; empty if the dose does not say.
std::string sum_text(const DoseOrigin& origin);

/// Adds to the verdict where two doses say that they are of different things. No text names a patient or a
/// UID.
void compare_origins(const SourcedDose& reference, const SourcedDose& evaluated, Verdict& verdict);

/// A run's phantom: the one in memory or in its tally, or else one built again from its record. Nothing if
/// that is needed, and the files that the record names have moved or changed.
std::optional<Phantom> phantom_of_run(const DoseOrigin& origin);

/// Throws InputError if the run had applicators, and its tally is gone.
StructureChanges structure_changes_of_run(const DoseOrigin& origin);

}  // namespace voxgray
