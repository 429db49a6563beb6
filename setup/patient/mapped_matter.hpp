#pragma once

#include <optional>

#include "formats/ct/scan.hpp"
#include "geometry/matter.hpp"
#include "setup/patient/material_list.hpp"

/// The matter of a label map or a map of densities, which need no calibration.
namespace voxgray {

struct MappedMatter {
  Scan scan;  // without its values
  Matter matter;
  std::optional<TissueTable> resolved{};  // the labels that occur, with their densities written out
};

/// On the image's own lattice. Throws InputError.
MappedMatter read_mapped_matter(const ImagePhantom& asked, MaterialList& materials, Warnings& warnings);

}  // namespace voxgray
