#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "geometry/grid.hpp"
#include "geometry/structure.hpp"

/// Dose is constant within a voxel, and a voxel counts with the volume that it shares with the structure.
namespace voxgray {

/// The x of each Dx: the highest dose that at least x % of the volume receives.
inline constexpr std::array<int, 4> kDoseLevels{98, 95, 50, 2};

/// Of the part within the grid. Without one, `volume` is 0 and the doses mean nothing.
struct StructureDose {
  std::string name;
  double volume = 0, outside_volume = 0;  // mm³
  double mean = 0, minimum = 0, maximum = 0;
  std::optional<double> mean_uncertainty;  // relative
  std::array<double, kDoseLevels.size()> levels{};
  std::vector<double> cumulative;  // the share of the volume that receives at least 0, 1, 2... steps
};

struct Dvh {
  double step = 1;  // 1, 2 or 5 times a power of ten; 1000 to 2500 of them reach the highest dose
  std::vector<StructureDose> structures;  // their curves are equally long, and end at 0
};

/// No dose is negative. `mean_uncertainties` is empty, or has one for each structure.
Dvh dose_volume_histograms(std::span<const Structure> structures, const Grid& grid,
                           std::span<const float> dose, std::span<const double> mean_uncertainties = {});

}  // namespace voxgray
