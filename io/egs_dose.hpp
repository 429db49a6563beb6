#pragma once

#include <filesystem>

#include "analysis/dose_map.hpp"

namespace voxgray {

/// Reads EGSnrc's .3ddose: three sizes, the edges in cm, the doses and, optionally, their relative
/// uncertainties. The format states no unit. Throws InputError.
DoseMap read_3ddose(const std::filesystem::path& path);

}  // namespace voxgray
