#include "setup/sources/sealed/capsule.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"
#include "core/phases.hpp"
#include "engine/air_kerma/source_strength.hpp"
#include "engine/sources/active_volume.hpp"
#include "setup/sources/common/nuclide_checks.hpp"

namespace voxgray {
namespace {

/// A solid of which later ones leave nothing is the mark of a list in the wrong order.
void check_solids_show(std::span<const RevolvedSolid> solids, std::string_view where) {
  for (std::size_t index = 0; index < solids.size(); ++index) {
    std::vector<RevolvedSolid> covering{solids[index]};
    for (RevolvedSolid later : solids.subspan(index + 1)) {
      later.active = false;
      if (!later.sector || later.sector == solids[index].sector) covering.push_back(later);
    }
    covering.front().active = true;
    if (!active_rings(covering).empty()) continue;
    throw InputError(
        fmt::format("{}[{}] is wholly covered by later solids, which replace it where they overlap; list the "
                    "outer solids first, and what lies in them after",
                    where, index));
  }
}

/// Only photons are followed, which leaves out little unless particles carry most of the energy.
std::vector<Emission> photons_of(const CapsuleModel& model) {
  constexpr double kLeastPhotonShare = 0.25, kMostPositrons = 0.01;
  const Nuclide& nuclide = model.nuclide.data;
  std::vector<Emission> photons;
  for (const Emission& emission : nuclide.emissions) {
    if (emission.particle == ParticleKind::kPhoton && emission.low >= kMinEnergy && emission.yield > 0)
      photons.push_back(emission);
  }
  const double photon_energy = emission_total(photons, ParticleKind::kPhoton).energy;
  const double electron_energy = emission_total(nuclide.emissions, ParticleKind::kElectron).energy;
  if (photon_energy > kLeastPhotonShare * (photon_energy + electron_energy) && !nuclide.has_alphas() &&
      emission_total(nuclide.emissions, ParticleKind::kPositron).yield < kMostPositrons)
    return photons;
  throw InputError(fmt::format(
      "{}: much of what {} emits is not photons, and a sealed source gives only their dose; expected a "
      "nuclide such as Ir-192, Co-60, Cs-137, I-125 or Pd-103",
      model.where, nuclide.name));
}

}  // namespace

CapsuleFindings set_up_capsule(const CapsuleModel& model, bool calibrated, Warnings& warnings) {
  CapsuleModel resolved = model;
  resolved.nuclide = resolve_nuclide(model.nuclide, /*of_first_release=*/false, warnings);
  if (!model.is_built_in) check_solids_show(model.assembly.solids, model.where);
  if (std::ranges::none_of(model.assembly.solids, &RevolvedSolid::active))
    throw InputError(fmt::format(
        R"({}: none is active; mark the one that holds the nuclide with "active": true)", model.where));

  const auto capsule = std::make_shared<const Capsule>(Capsule{model.assembly, photons_of(resolved)});
  CapsuleFindings found{std::make_shared<const CapsuleModel>(std::move(resolved)), capsule, {}};
  if (!calibrated) return found;
  const Phase phase("Simulating the air-kerma strength");
  found.kerma_per_decay = air_kerma_per_decay(*capsule);
  constexpr double kMostUncertainty = 0.02;
  if (!(found.kerma_per_decay.value > 0 && found.kerma_per_decay.uncertainty < kMostUncertainty)) {
    throw InputError(fmt::format(
        "{}: next to no photon leaves the capsule's side, so an air-kerma strength says nothing; check the "
        "solids' sizes, their unit and their order",
        model.where));
  }
  return found;
}

Sealed sealed_of(const CapsuleFindings& found, const Implant& implant) {
  Sealed sealed{.capsule = found.capsule,
                .dwells = {},
                .afterloaded = found.model->afterloaded.value_or(true),
                .in_water = implant.in_water};
  for (const auto& [applicator, where] : implant.applicators) {
    check_solids_show(applicator.assembly.solids, where);
    sealed.applicators.push_back(applicator);
  }
  return sealed;
}

}  // namespace voxgray
