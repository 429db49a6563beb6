#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "setup/case/sources.hpp"
#include "setup/sources/activity/activity.hpp"
#include "setup/sources/analytic/analytic.hpp"
#include "setup/sources/phase_space/phase_space.hpp"
#include "setup/sources/plan/plan.hpp"
#include "setup/sources/radioembolisation/radioembolisation.hpp"
#include "setup/sources/scanner/scanner_setup.hpp"
#include "setup/sources/sealed/brachy_setup.hpp"
#include "setup/sources/sealed/sealed_setup.hpp"
#include "setup/sources/structure/structure_source.hpp"

/// What was found in setting up a case's sources. The record and the report are written from this alone.
namespace voxgray {

/// One alternative for each of CaseSource.
using KindFindings = std::variant<AnalyticFindings, ActivityFindings, PhaseSpaceFindings, PlanFindings,
                                  StructureSourceFindings, RadioembolisationFindings, ScannerFindings,
                                  SealedFindings, BrachyFindings>;

struct ChainFindings;  // in setup/sources/chain/chain_findings.hpp

struct SourceFindings {
  std::vector<KindFindings> kinds;  // for each source
  std::vector<double> shares;       // of the histories, for each source
  DoseUnit unit = DoseUnit::kPerHistory;
  /// The source particles or decays that the dose stands for, in all or in a second; none if it is per
  /// history.
  std::optional<double> source_particles;
  /// For each structure: Bq for a dose rate, decays for a dose, and else decays per history. Empty if no
  /// source has a nuclide.
  std::vector<double> structure_activities;
  std::vector<TimeCourse> time_courses;  // for each source
  /// For each source; null unless it emits alphas or has daughters.
  std::vector<std::shared_ptr<const ChainFindings>> chains;
  /// For each voxel of the phantom, the Gy per history from alpha particles and recoiling nuclei. They are
  /// not transported, so this has no noise. Null if no source emits any.
  std::shared_ptr<const std::vector<float>> alpha_dose;

  /// The sources as they were asked for, with nothing left to a default or to a file's header.
  [[nodiscard]] std::vector<CaseSource> resolved() const;
  /// For what concerns plans alone, such as an RTDOSE's references.
  [[nodiscard]] std::vector<const PlanFindings*> plans() const;
  [[nodiscard]] std::vector<const BrachyFindings*> brachy_plans() const;
  /// In Gy: the one that sealed sources state, or else that of a lone brachytherapy plan. Unset if they
  /// differ.
  [[nodiscard]] std::optional<double> prescription() const;
};

}  // namespace voxgray
