#pragma once

#include <filesystem>

#include "analysis/dose_map.hpp"

namespace voxgray {

/// Reads a run's folder, a .3ddose file or an image. A run's own dose volume stands for the run, and so
/// brings its uncertainty and unit. Throws InputError.
DoseMap read_dose(const std::filesystem::path& path);

}  // namespace voxgray
