#include "engine/model/zones.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include "core/assert.hpp"
#include "core/large_arrays.hpp"
#include "engine/model/rows.hpp"
#include "geometry/voxel_walk.hpp"
#include "physics/charged_tables.hpp"
#include "physics/composition.hpp"

namespace voxgray {
namespace {

// Each voxel gets a mark, so that the least and the greatest mark around it decide its zone. Most marks grade
// the composition; vacuum has mark zero.
constexpr int kContrast = 8;       // marks this far apart differ by kAbsorptionContrast
constexpr int kThinForBulk = 254;  // an electron at the bulk cutoff could cross the voxel
constexpr int kThinForInterface = 255;

/// Compositions count as different if their photoelectric absorption differs by this factor. It rises steeply
/// with the atomic number, and so tells bone and metal from soft tissue. The factor is a judgement.
constexpr double kAbsorptionContrast = 1.5;

/// The logarithm of the absorption, kept clear of vacuum's mark and of the two for thin voxels.
int composition_mark(const Material& material) {
  constexpr double kEnergy = 0.1;       // MeV, above the K edge of lead
  constexpr double kNearWater = 0.003;  // cm²/g
  constexpr int kMarkNearWater = 160;
  const double absorption =
      sum_by_mass(material, [](const Element& atom) { return atom.photoelectric(kEnergy); });
  const double mark =
      kMarkNearWater + kContrast * std::log(absorption / kNearWater) / std::log(kAbsorptionContrast);
  return std::clamp(static_cast<int>(mark), 2 * kContrast, kThinForBulk - 2 * kContrast);
}

/// Voxels are judged so many at a time, which lets the compiler use vector instructions.
constexpr std::size_t kRun = 32;

/// Sets the zones of kRun consecutive voxels, by the least and the greatest mark of the 27 around each.
void judge_run(const std::uint8_t* marks, const BorderedGrid& grid, Zone* zones) {
  std::array<std::uint8_t, kRun> least{}, most{};
  least.fill(UINT8_MAX);
  const std::uint8_t* corner = marks - grid.stride_z - grid.stride_y - 1;
  for (std::size_t row = 0; row < 9; ++row) {
    const std::uint8_t* left = corner + row / 3 * grid.stride_z + row % 3 * grid.stride_y;
    for (std::size_t i = 0; i < kRun; ++i) {
      const std::uint8_t a = left[i], b = left[i + 1], c = left[i + 2];
      least[i] = std::min(std::min(a, b), std::min(c, least[i]));
      most[i] = std::max(std::max(a, b), std::max(c, most[i]));
    }
  }
  for (std::size_t i = 0; i < kRun; ++i) {
    const bool at_interface = most[i] == kThinForBulk || most[i] - least[i] > kContrast;
    const Zone unless_gas = at_interface ? Zone::kInterface : Zone::kBulk;
    zones[i] = most[i] == kThinForInterface ? Zone::kGas : unless_gas;
  }
}

}  // namespace

double electron_cutoff(const TransportSettings& settings, Zone zone) {
  const std::array cutoffs{settings.electron_cutoff, settings.interface_electron_cutoff,
                           settings.gas_electron_cutoff};
  return cutoffs[static_cast<std::size_t>(zone)];
}

std::vector<std::uint8_t> fill_marks(const Problem& problem, const TransportSettings& settings) {
  struct Measures {
    int mark;
    double bulk_range, interface_range;
  };
  std::vector<Measures> materials;
  materials.reserve(problem.materials.size());
  for (const Material& material : problem.materials) {
    materials.push_back({composition_mark(material), collision_range(material, settings.electron_cutoff),
                         collision_range(material, settings.interface_electron_cutoff)});
  }
  std::vector<std::uint8_t> marks;
  for (const Fill& fill : problem.phantom->fills) {
    const Measures& measures = materials[fill.material];
    const double thickness = fill.density * kCmPerMm * problem.phantom->grid.finest_spacing();
    int mark = measures.mark;
    if (thickness < measures.bulk_range) mark = kThinForBulk;
    if (thickness < measures.interface_range) mark = kThinForInterface;
    marks.push_back(static_cast<std::uint8_t>(mark));
  }
  return marks;
}

std::vector<Zone> find_zones(const Phantom& phantom, std::span<const std::uint8_t> fill_marks) {
  VOXGRAY_ASSERT(fill_marks.size() == phantom.fills.size());
  const BorderedGrid grid = BorderedGrid::around(phantom.grid);
  const auto width = static_cast<std::size_t>(phantom.grid.size.x);
  std::vector<std::uint8_t> marks = large_vector<std::uint8_t>(grid.voxel_count + kRun);  // for the last run
  for_each_row_in_parallel(phantom.grid, [&](std::size_t index, std::size_t voxel) {
    std::transform(&phantom.voxels[index], &phantom.voxels[index] + width, &marks[voxel],
                   [fill_marks](std::uint16_t fill) { return fill_marks[fill]; });
  });
  std::vector<Zone> zones = large_vector<Zone>(grid.voxel_count);
  for_each_row_in_parallel(phantom.grid, [&](std::size_t /*index*/, std::size_t voxel) {
    for (std::size_t x = 0; x < width; x += kRun) {
      std::array<Zone, kRun> run{};
      judge_run(&marks[voxel + x], grid, run.data());
      std::copy_n(run.begin(), std::min(kRun, width - x), &zones[voxel + x]);
    }
  });
  return zones;
}

}  // namespace voxgray
