#include "commands/dose_input.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "core/errors.hpp"
#include "core/phases.hpp"

namespace voxgray::commands {
namespace {

void check_shape(const DoseArrays& arrays) {
  const auto& [size, spacing, origin] = arrays.grid;
  for (int axis = 0; axis < 3; ++axis) {
    if (size[axis] > 0 && spacing[axis] > 0 && std::isfinite(origin[axis] + spacing[axis])) continue;
    throw InputError(
        fmt::format("{}: expected a positive size and spacing, and a finite origin", arrays.name));
  }
  const double voxels = 1.0 * size.x * size.y * size.z;
  if (static_cast<double>(arrays.dose.size()) == voxels &&
      (arrays.uncertainty.empty() || arrays.uncertainty.size() == arrays.dose.size()))
    return;
  throw InputError(fmt::format("{} has {} doses and {} uncertainties, for {} x {} x {} voxels", arrays.name,
                               arrays.dose.size(), arrays.uncertainty.size(), size.x, size.y, size.z));
}

SourcedDose load_arrays(const DoseArrays& arrays) {
  DoseMap map = volume_of(arrays).map;
  check_range(map, 0, DoseMap::kMaxDose);
  return {std::move(map), arrays.run != nullptr ? dose_origin(*arrays.run) : DoseOrigin{}};
}

/// Refuses values that are not from `min` to `max`.
DoseMap map_of(std::string name, const Grid& grid, std::span<const float> values, double min, double max) {
  DoseMap map{std::move(name), {}, BinEdges::of(grid), {values.begin(), values.end()}, {}};
  check_range(map, min, max);
  return map;
}

}  // namespace

Volume volume_of(const DoseArrays& arrays) {
  check_shape(arrays);
  const bool is_dose = arrays.run != nullptr || !arrays.uncertainty.empty();
  Volume volume{
      map_of(arrays.name, arrays.grid, arrays.dose, is_dose ? 0 : -DoseMap::kMaxDose, DoseMap::kMaxDose),
      arrays.grid};
  DoseMap& map = volume.map;
  map.unit = arrays.unit;
  if (!arrays.uncertainty.empty()) {
    const std::string name = "the uncertainty of " + arrays.name;
    map.sigma = map_of(name, arrays.grid, arrays.uncertainty, 0, DoseMap::kMaxRelativeUncertainty).dose;
    for (std::size_t voxel = 0; voxel < map.sigma.size(); ++voxel) map.sigma[voxel] *= map.dose[voxel];
  }
  if (arrays.run != nullptr) {
    volume.references = arrays.run->description.references;
    map.frame_of_reference_uid = dose_origin(*arrays.run).patient.frame_of_reference_uid;
  }
  return volume;
}

SourcedDose load_dose(const DoseInput& input) {
  const Phase phase("Reading a dose");
  if (const auto* path = std::get_if<std::filesystem::path>(&input)) return read_sourced_dose(*path);
  return load_arrays(std::get<DoseArrays>(input));
}

}  // namespace voxgray::commands
