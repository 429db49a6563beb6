#include "setup/patient/patient.hpp"

#include <algorithm>
#include <utility>

#include "core/errors.hpp"
#include "core/phases.hpp"
#include "geometry/matter.hpp"
#include "geometry/structure_algebra.hpp"
#include "setup/patient/ct_phantom.hpp"
#include "setup/patient/ctdi_rods.hpp"
#include "setup/patient/painted_phantom.hpp"
#include "setup/patient/structures.hpp"

namespace voxgray {
namespace {

/// These materials are named only after the CT has been read. A misspelt one need not wait for that.
void check_late_materials(const PatientCase& asked, const MaterialList& materials) {
  if (const ImagePhantom* ct = asked.image_phantom()) {
    for (const auto& [medium, name] : ct->media) materials.require(name.text, name.quote.where);
  }
  if (!asked.structures) return;
  for (const OverrideCase& each : asked.structures->overrides) {
    if (const std::optional<Name>& name = each.fill.material)
      materials.require(name->text, name->quote.where);
  }
}

/// Returns the materials that fill a voxel, and makes the phantom's fills refer to that shorter list.
std::vector<Material> take_used_materials(Phantom& phantom, const MaterialList& materials) {
  std::vector<Material> used;
  for (Fill& fill : phantom.fills) {
    const Material& material = materials[fill.material];
    const auto known = std::ranges::find(used, material.name, &Material::name);
    fill.material = static_cast<int>(known - used.begin());
    if (known == used.end()) used.push_back(material);
  }
  return used;
}

void weigh_structures(Patient& patient) {
  patient.structure_masses.clear();
  for (const Structure& structure : *patient.structures)
    patient.structure_masses.push_back(mass_of(structure, *patient.phantom));
}

/// Gives the patient the structures that its needs ask for, from those that were drawn.
void settle_structures(Patient& patient) {
  const std::vector<Structure>& drawn = *patient.drawn_structures;
  patient.structures = patient.drawn_structures;
  if (patient.needs.whole_voxels && std::ranges::any_of(drawn, has_partial_voxels))
    patient.structures = std::make_shared<const std::vector<Structure>>(in_whole_voxels(drawn));
  weigh_structures(patient);
}

}  // namespace

Patient set_up_patient(const Case& asked, const SourceNeeds& needs) {
  const Phase phase("Setting up the phantom");
  const PatientContext context{asked.name, needs,
                               asked.of_first_release ? kFirstReleaseRules : PhantomRules{}};
  const std::optional<StructuresCase>& asked_structures = asked.patient.structures;
  Patient patient;
  patient.needs = needs;
  Warnings& warnings = patient.warnings;
  warnings.doubts = asked.of_first_release ? Doubts::accepting_all() : Doubts(asked.accepted);
  MaterialList materials(asked.patient.materials, context.rules);
  check_late_materials(asked.patient, materials);

  // 1. A density and a material for each voxel.
  Draft draft;
  const ImagePhantom* ct = asked.patient.image_phantom();
  if (ct != nullptr) {
    const auto rtstruct = asked_structures ? asked_structures->rtstruct : std::nullopt;
    CtDraft made = draft_phantom(*ct, rtstruct, context, materials, warnings);
    draft = std::move(made.draft);
    patient.resolved.phantom = std::move(made.resolved);
  } else {
    PaintedDraft made = draft_phantom(std::get<PaintedPhantom>(asked.patient.phantom), materials, warnings);
    draft = std::move(made.draft);
    patient.resolved.phantom = std::move(made.resolved);
  }

  // 2. The structures, which may change some of those voxels.
  ScoredStructures scored;
  if (asked_structures) {
    const Phase of_structures("Setting up the structures");
    scored = set_up_structures(*asked_structures, ct, context, materials, draft, warnings);
    patient.resolved.structures = std::move(scored.resolved);
  }
  if (draft.uncalibrated)
    check_uncalibrated(std::move(*draft.uncalibrated), draft.grid, draft.replaced, warnings);
  materials.check_all_used(asked.patient.materials, warnings);

  // 3. The engine's form, in which voxels share a short list of fills.
  Phantom phantom = draft.painted ? std::move(*draft.painted) : quantize(draft.grid, draft.matter);
  patient.materials = take_used_materials(phantom, materials);
  patient.shares = material_shares(phantom);
  patient.resolved.materials = materials.resolved();
  if (asked_structures) {
    for (Structure& derived : derive_structures(asked.patient, std::move(scored.parts), phantom)) {
      warn_of_part_outside(derived, phantom.grid, asked.name, warnings);
      scored.structures.push_back(std::move(derived));
    }
  }
  if (const auto* painted = std::get_if<PaintedPhantom>(&asked.patient.phantom);
      painted != nullptr && painted->ctdi) {
    if (asked_structures)
      throw InputError(asked_structures->where + ": none on a CTDI phantom, whose structures are its rods");
    scored.structures = ctdi_rods(*painted->ctdi, phantom.grid);
  }
  patient.phantom = std::make_shared<const Phantom>(std::move(phantom));
  patient.drawn_structures = std::make_shared<const std::vector<Structure>>(std::move(scored.structures));
  settle_structures(patient);
  patient.findings = std::move(draft.findings);
  patient.findings.uncropped = std::move(draft.uncropped.density);
  return patient;
}

std::shared_ptr<const Patient> with_structures_for(std::shared_ptr<const Patient> patient,
                                                   const SourceNeeds& needs) {
  if (patient->needs.whole_voxels == needs.whole_voxels && patient->displaced.empty()) return patient;
  Patient changed = *patient;
  changed.needs.whole_voxels = needs.whole_voxels;
  changed.displaced.clear();
  settle_structures(changed);
  return std::make_shared<const Patient>(std::move(changed));
}

std::shared_ptr<const Patient> with_tissue_alone(std::shared_ptr<const Patient> patient,
                                                 std::span<const TissueShare> shares) {
  if (shares.empty()) return patient;
  std::vector<Structure> structures;
  for (const Structure& structure : *patient->structures)
    structures.push_back(without_bodies(structure, shares));
  Patient changed = *patient;
  changed.structures = std::make_shared<const std::vector<Structure>>(std::move(structures));
  changed.displaced.assign(shares.begin(), shares.end());
  weigh_structures(changed);
  return std::make_shared<const Patient>(std::move(changed));
}

}  // namespace voxgray
