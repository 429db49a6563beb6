#pragma once

#include <optional>
#include <vector>

#include "setup/patient/draft.hpp"
#include "setup/patient/material_list.hpp"

namespace voxgray {

struct ScoredStructures {
  std::vector<Structure> structures;  // on the draft's grid
  StructuresCase resolved;
};

/// Reads the structures, lets them clear and override the draft, and returns those whose dose is scored.
/// `ct` is null for a painted phantom. Throws InputError.
ScoredStructures set_up_structures(const StructuresCase& asked, const ImagePhantom* ct,
                                   const PatientContext& context, MaterialList& materials, Draft& draft,
                                   Warnings& warnings);

}  // namespace voxgray
