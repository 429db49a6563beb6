#pragma once

#include <string>

#include "setup/patient/source_needs.hpp"
#include "setup/sources/common/prepared_source.hpp"
#include "setup/sources/sealed/brachy_delivery.hpp"
#include "setup/sources/sealed/capsule.hpp"

/// The set-up of a brachytherapy plan. All functions throw InputError.
namespace voxgray {

struct BrachyFindings {
  BrachyPlanSource resolved;  // with its model
  BrachyPlan plan;
  BrachyDelivery delivery;
  CapsuleFindings capsule{};

  /// The DoseSummationType of its dose (DICOM PS3.3, C.8.8.3).
  [[nodiscard]] std::string summation_type() const;
  /// Whether each fraction is too brief for any repair.
  [[nodiscard]] bool has_brief_fractions() const { return plan.type == "HDR" && !plan.is_permanent; }
};

/// All but its capsule. It needs no patient.
BrachyFindings read_brachy_source(const BrachyPlanSource& asked, Warnings& warnings);

/// Reads the plan, so as to refuse it before the CT is read.
SourceNeeds needs_of(const BrachyPlanSource& asked, bool of_first_release);

PreparedSource<BrachyFindings> set_up_source(const BrachyPlanSource& asked, const SourceContext& context,
                                             Warnings& warnings);

}  // namespace voxgray
