#pragma once

#include <memory>
#include <span>
#include <vector>

#include "analysis/dose_map.hpp"
#include "analysis/second_check/inputs.hpp"
#include "analysis/second_check/plan_figures.hpp"
#include "geometry/phantom.hpp"
#include "geometry/structure.hpp"

/// Judges a planning system's dose by ours. docs/verdict.md describes the method for users.
namespace voxgray {

/// Takes our dose beam by beam, and keeps only their sum and a few thousand numbers of each. All doses are in
/// Gy, and for the same number of fractions.
class SecondCheck {
 public:
  /// `planned` is the plan's total, on any grid. The structures lie on the phantom's grid, and `facts` has an
  /// entry for each. The phantom must outlive this object. Throws InputError if the planned dose has none in
  /// the phantom's tissue.
  SecondCheck(const DoseMap& planned, const Phantom& phantom, std::span<const Structure> structures,
              std::span<const StructureFacts> facts, const CheckLimits& limits);
  ~SecondCheck();
  SecondCheck(const SecondCheck&) = delete;
  SecondCheck& operator=(const SecondCheck&) = delete;

  /// `dose` and its relative `uncertainty` are on the phantom's grid, and from histories of their own.
  /// `planned` is the planning system's dose of this beam alone, on any grid, or null.
  void add_beam(BeamFacts beam, std::span<const float> dose, std::span<const float> uncertainty,
                const DoseMap* planned = nullptr);

  /// The same for a dose that is not of a beam.
  void add_dose(std::span<const float> dose, std::span<const float> uncertainty);

  /// Needs at least one dose.
  [[nodiscard]] PlanCheck judge(std::vector<Finding> findings = {}) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace voxgray
