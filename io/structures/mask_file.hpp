#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "geometry/grid.hpp"
#include "geometry/structure.hpp"

namespace voxgray {

/// With a label, the voxels of that value. Without, the image must hold 0 and one other value, or fractions
/// from 0 to 1. Throws InputError, also for a mask that marks nothing.
Structure read_mask(const std::filesystem::path& path, std::string name, std::optional<int> label,
                    const Grid& grid);

/// One structure named after the file or, from a label map, one for each label. Throws InputError.
std::vector<Structure> read_masks(const std::filesystem::path& path, const Grid& grid);

}  // namespace voxgray
