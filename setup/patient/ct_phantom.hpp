#pragma once

#include "setup/patient/draft.hpp"
#include "setup/patient/material_list.hpp"

namespace voxgray {

struct CtDraft {
  Draft draft;
  ImagePhantom resolved;
};

/// Reads the CT or the map, gives each of its voxels a density and a material, and resamples these onto the
/// phantom's grid. The CT's own voxels are dropped on return. The `rtstruct` can tell one of a folder's
/// series from the others. Throws InputError.
CtDraft draft_phantom(const ImagePhantom& asked, const std::optional<std::filesystem::path>& rtstruct,
                      const PatientContext& context, MaterialList& materials, Warnings& warnings);

}  // namespace voxgray
