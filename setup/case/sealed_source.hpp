#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/problem/sealed.hpp"
#include "setup/case/dose_unit.hpp"
#include "setup/case/quote.hpp"
#include "setup/case/source_nuclide.hpp"

/// The sources of brachytherapy: one capsule in one place, or all those of a plan.
namespace voxgray {

/// A make of sealed source.
struct CapsuleModel {
  std::string name;
  std::string where;  // "FILE: KEY" of its solids, to begin a message
  bool is_built_in = false;
  SourceNuclide nuclide;
  Assembly assembly;
  std::optional<bool> afterloaded{};    // a user's own need not say, while it has only one place
  std::vector<std::string> known_as{};  // parts of the names that plans have for it
};

struct ApplicatorCase {
  Applicator applicator;
  std::string where;  // "FILE: KEY" of its solids
};

/// What both kinds of source may say.
struct Implant {
  std::vector<ApplicatorCase> applicators{};
  bool in_water = false;
  std::optional<double> prescription{};  // Gy; the isodose on which a run measures its uncertainty
};

struct SealedSource {
  std::string where;  // "FILE: KEY", to begin a message
  std::shared_ptr<const CapsuleModel> model;
  Pose pose;
  Implant implant{};
  /// In U, at the start. It stands for the strength's histories.
  std::optional<double> air_kerma_strength{};
  Strength strength{};

  [[nodiscard]] DoseUnit unit() const { return strength.unit; }
};

/// The dwells or the seeds of a DICOM RTPLAN.
struct BrachyPlanSource {
  std::string where;  // "FILE: KEY", to begin a message
  std::filesystem::path path;
  std::shared_ptr<const CapsuleModel> model{};  // if null, the known one that the plan names
  std::vector<std::shared_ptr<const CapsuleModel>> known_models{};
  Implant implant{};
  std::optional<int> fraction_group{};  // all of them if unset
  Quote fraction_group_quote{};
  bool per_fraction = false;         // the dose is that of one fraction, not of all
  std::optional<Vec3d> direction{};  // of the sources whose direction the plan does not tell
  /// Without that, a lone dwell takes all directions, as a second check has no input to tell one.
  bool averages_directions = false;
  std::optional<Vec3d> shift{};  // puts the plan on a phantom that it was not made for
  double decay_days = 0;         // from the plan's reference date to the treatment, with its times unchanged
  /// Whether a long treatment's times are real ones, during which the sources decay. Else they allow for
  /// that.
  std::optional<bool> decays_in_treatment{};

  [[nodiscard]] static DoseUnit unit() { return DoseUnit::kGray; }
};

}  // namespace voxgray
