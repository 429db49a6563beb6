#pragma once

#include <memory>

#include "engine/air_kerma/small_simulation.hpp"
#include "setup/case/sealed_source.hpp"
#include "setup/case/warnings.hpp"

/// What the set-up of both kinds of brachytherapy source shares. All functions throw InputError.
namespace voxgray {

struct CapsuleFindings {
  std::shared_ptr<const CapsuleModel> model;  // with its nuclide's emissions read
  std::shared_ptr<const Capsule> capsule;
  Estimate kerma_per_decay;  // Gy cm²; zero unless it was needed

  /// The decays that give an air-kerma strength of 1 U for a second. 1 U is 1 cGy cm²/h.
  [[nodiscard]] double decays_per_u_second() const { return 0.01 / 3600 / kerma_per_decay.value; }
};

/// Checks the model, and works out its air kerma if the source is `calibrated` by that.
CapsuleFindings set_up_capsule(const CapsuleModel& model, bool calibrated, Warnings& warnings);

/// With the applicators checked, and no dwell yet.
Sealed sealed_of(const CapsuleFindings& found, const Implant& implant);

}  // namespace voxgray
