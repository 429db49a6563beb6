#pragma once

#include <algorithm>
#include <cstdint>

/// The limits of a second check, and how a figure stands against them. docs/verdict.md gives their sources.
/// Doses and pass rates are fractions, not per cent.
namespace voxgray {

/// Beyond the tolerance limit, a difference is to be investigated. Beyond the action limit, it is to be
/// resolved before treatment.
struct Limits {
  double tolerance = 0, action = 0;
};

struct CheckLimits {
  double gamma_dose = 0.03;      // of the planned maximum
  double gamma_distance = 2;     // mm
  double gamma_threshold = 0.1;  // of the planned maximum

  Limits pass_rate{0.95, 0.90};            // of gamma, over the whole patient
  Limits structure_pass_rate{0.90, 0.80};  // and within each target and organ
  Limits target_mean{0.02, 0.03};          // of the planned figure
  Limits target_d95{0.03, 0.05};           // likewise
  Limits organ{0.03, 0.05};                // the mean and D2, as parts of the planned maximum
  Limits beam{0.03, 0.04};                 // of the beam's planned dose
  Limits shift{1.5, 2};                    // mm
  Limits region{5e3, 20e3};                // mm³ of the largest connected region far beyond gamma's criteria
  Limits shadow{0.01, 0.03};               // the dose behind a structure, as a part of the planned maximum
  Limits point{0.03, 0.05};                // of the dose that a brachytherapy plan lists there

  /// The relative standard uncertainty to run to: the mean of the voxels above half the maximum, in the sum
  /// of all beams.
  [[nodiscard]] double wanted_uncertainty() const {
    return std::min({gamma_dose * 2 / 3, target_mean.tolerance, target_d95.tolerance * 2 / 3});
  }
};

/// From the best to the worst.
enum class State : std::uint8_t {
  kNotJudged,     ///< shown for information only
  kWithin,        ///< the tolerance limit
  kUnresolved,    ///< too uncertain to judge; this is stated, but does not withhold a pass
  kInconclusive,  ///< too uncertain to judge, or not checked, and there is no pass without it
  kBeyondTolerance,
  kBeyondAction,
};

/// A judged number.
struct Figure {
  double value = 0;
  double uncertainty = 0;  // standard
  Limits limits;
  State state = State::kNotJudged;
};

/// Judges a difference of either sign. It is beyond a limit only if it is also over three times its
/// uncertainty, and within only if twice its uncertainty is too. Otherwise it is inconclusive.
Figure judge_difference(double value, double uncertainty, Limits limits);

/// Judges a pass rate, for which the limits are lower ones.
Figure judge_pass_rate(double value, Limits limits);

}  // namespace voxgray
