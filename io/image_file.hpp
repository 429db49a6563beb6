#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "geometry/grid.hpp"

namespace voxgray {

/// The formats that a run writes, by their extension.
inline constexpr std::array<std::string_view, 3> kImageFormats{"nrrd", "nii.gz", "mha"};

struct Image {
  Grid grid;
  std::vector<float> values;
  std::string unit;  // empty if the file does not say
};

/// Writes float32 in the format that the extension names, and reads it back. Throws RunFault.
void write_image(const std::filesystem::path& path, const Grid& grid, std::span<const float> values,
                 const std::string& unit);

/// Reads a three-dimensional NRRD, NIfTI or MetaImage file, and turns flipped or permuted axes to those of
/// the patient. Throws InputError, also for oblique axes.
Image read_image(const std::filesystem::path& path);

}  // namespace voxgray
