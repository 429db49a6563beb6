#include "geometry/matter.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/assert.hpp"
#include "core/errors.hpp"
#include "core/large_arrays.hpp"
#include "core/math.hpp"

namespace voxgray {
namespace {

constexpr double kCm3PerMm3 = 1e-3;

// The bits of a positive float grow almost as its logarithm. So its exponent and the first 8 bits of its
// mantissa number 256 bins in each factor of two, none wider than 1/256 = 0.4 % of its value.
constexpr float kLeastDensity = 0x1p-17F, kMostDensity = 31.9F;
constexpr std::size_t kOctaves = 22;  // from 2⁻¹⁷ to 2⁵
constexpr int kBinBits = 8;
constexpr std::size_t kBinsPerMaterial = kOctaves << kBinBits;

std::size_t bin_of(const Matter& matter, std::size_t voxel) {
  const float density = std::clamp(matter.density[voxel], kLeastDensity, kMostDensity);
  const auto above = std::bit_cast<std::uint32_t>(density) - std::bit_cast<std::uint32_t>(kLeastDensity);
  return matter.material[voxel] * kBinsPerMaterial + (above >> (kMantissaBits - kBinBits));
}

struct Bin {
  double sum = 0;  // of the voxels' densities
  std::size_t count = 0;
};

/// The densities of a bin are floats with one exponent, so their sum in a double is exact in any order.
std::vector<Bin> sort_into_bins(const Matter& matter) {
  const auto sort_part = [&](std::size_t first, std::size_t end) {
    std::vector<Bin> bins;
    for (std::size_t voxel = first; voxel < end; ++voxel) {
      const std::size_t bin = bin_of(matter, voxel);
      if (bin >= bins.size()) bins.resize((bin / kBinsPerMaterial + 1) * kBinsPerMaterial);
      bins[bin].sum += matter.density[voxel];
      ++bins[bin].count;
    }
    return bins;
  };
  std::vector<Bin> all;
  for (const std::vector<Bin>& part : summarise_in_parts(matter.density.size(), sort_part)) {
    all.resize(std::max(all.size(), part.size()));
    for (std::size_t i = 0; i < part.size(); ++i)
      all[i] = {all[i].sum + part[i].sum, all[i].count + part[i].count};
  }
  return all;
}

/// Makes a fill of each run of `merged` bins that holds a voxel, and sets `numbers` to each bin's fill.
/// Returns false if that gives too many fills.
bool number_bins(const std::vector<Bin>& bins, std::size_t merged, std::vector<Fill>& fills,
                 std::vector<std::uint16_t>& numbers) {
  fills.clear();
  for (std::size_t first = 0; first < bins.size(); first += merged) {
    Bin total;
    for (std::size_t i = first; i < first + merged; ++i) {
      total = {total.sum + bins[i].sum, total.count + bins[i].count};
      numbers[i] = static_cast<std::uint16_t>(fills.size());
    }
    if (total.count == 0) continue;
    fills.push_back(
        {static_cast<int>(first / kBinsPerMaterial), total.sum / static_cast<double>(total.count)});
  }
  return fills.size() <= Phantom::kMaxFills;
}

}  // namespace

Matter Matter::of(const Phantom& phantom) {
  Matter matter{large_vector<float>(phantom.voxels.size()),
                large_vector<std::uint8_t>(phantom.voxels.size())};
  for_each_stretch_in_parallel(phantom.voxels.size(), [&](std::size_t first, std::size_t end) {
    for (std::size_t voxel = first; voxel < end; ++voxel)
      matter.set(voxel, phantom.fills[phantom.voxels[voxel]]);
  });
  return matter;
}

double Matter::mass(const Grid& grid) const {
  return std::accumulate(density.begin(), density.end(), 0.0) * grid.voxel_volume() * kCm3PerMm3;
}

Phantom quantize(const Grid& grid, const Matter& matter) {
  // The doubling ends at the latest with one bin for each factor of two.
  static_assert(Matter::kMaxMaterials * kOctaves <= Phantom::kMaxFills);
  VOXGRAY_ASSERT(matter.density.size() == grid.voxel_count() && matter.material.size() == grid.voxel_count());
  const std::vector<Bin> bins = sort_into_bins(matter);
  Phantom phantom{grid, {}, large_vector<std::uint16_t>(matter.density.size())};
  std::vector<std::uint16_t> numbers(bins.size());
  for (std::size_t merged = 1; !number_bins(bins, merged, phantom.fills, numbers);) merged *= 2;
  for_each_stretch_in_parallel(phantom.voxels.size(), [&](std::size_t first, std::size_t end) {
    for (std::size_t voxel = first; voxel < end; ++voxel)
      phantom.voxels[voxel] = numbers[bin_of(matter, voxel)];
  });
  return phantom;
}

void clear_outside(Matter& matter, std::span<const Structure* const> kept, Fill fill) {
  std::vector<bool> stays(matter.density.size());
  for (const Structure* structure : kept) {
    for (const std::uint32_t voxel : structure->voxels) stays[voxel] = true;
  }
  for (std::size_t voxel = 0; voxel < stays.size(); ++voxel) {
    if (!stays[voxel]) matter.set(voxel, fill);
  }
}

double mean_density(const Matter& matter, const Structure& structure) {
  double mass = 0;
  double volume = 0;
  for (std::size_t i = 0; i < structure.voxels.size(); ++i) {
    mass += structure.fractions[i] * matter.density[structure.voxels[i]];
    volume += structure.fractions[i];
  }
  return mass / volume;
}

void widen(Grid& grid, Matter& matter, const Box& box, Fill fill) {
  // An outline that follows the CT's edge may pass it a little by rounding, and needs no more voxels. One
  // that lies further out gets all the room that it needs, since its last millimetre may be a couch's shell.
  constexpr double kRoundedOutline = 0.25;  // voxels
  const auto voxels_for = [&](double length, int axis) {
    const double voxels = std::min<double>(length / grid.spacing[axis], Phantom::kMaxSide);
    return voxels <= kRoundedOutline ? 0 : static_cast<int>(std::ceil(voxels - 1e-3));
  };
  Grid wide = grid;
  Index3 before;  // the voxels that are added on the low side
  for (int axis = 0; axis < 2; ++axis) {
    if (box.min[axis] >= box.max[axis]) return;
    before[axis] = voxels_for(grid.min_corner()[axis] - box.min[axis], axis);
    wide.size[axis] += before[axis] + voxels_for(box.max[axis] - grid.max_corner()[axis], axis);
    wide.origin[axis] -= before[axis] * grid.spacing[axis];
  }
  if (wide.size == grid.size) return;
  if (std::max(wide.size.x, wide.size.y) > Phantom::kMaxSide || wide.voxel_count() > Phantom::kMaxVoxels)
    throw InputError("the phantom would have too many voxels; crop it, or give a coarser spacing");

  Matter result{std::vector(wide.voxel_count(), static_cast<float>(fill.density)),
                std::vector(wide.voxel_count(), static_cast<std::uint8_t>(fill.material))};
  for (int z = 0; z < grid.size.z; ++z) {
    for (int y = 0; y < grid.size.y; ++y) {
      const std::size_t from = grid.index({0, y, z}), to = wide.index(before + Index3{0, y, z});
      std::copy_n(&matter.density[from], grid.size.x, &result.density[to]);
      std::copy_n(&matter.material[from], grid.size.x, &result.material[to]);
    }
  }
  grid = wide;
  matter = std::move(result);
}

std::vector<MaterialShare> material_shares(const Phantom& phantom) {
  const std::vector<std::size_t> counts = histogram(phantom.voxels, phantom.fills.size());
  std::vector<MaterialShare> shares;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const auto [material, density] = phantom.fills[i];
    shares.resize(std::max(shares.size(), static_cast<std::size_t>(material) + 1));
    MaterialShare& share = shares[static_cast<std::size_t>(material)];
    share.min_density = share.voxels == 0 ? density : std::min(share.min_density, density);
    share.max_density = std::max(share.max_density, density);
    share.voxels += counts[i];
    share.mass += static_cast<double>(counts[i]) * density * phantom.grid.voxel_volume() * kCm3PerMm3;
  }
  return shares;
}

double mass_of(const Structure& structure, const Phantom& phantom) {
  constexpr float kGramsPerKilogram = 1000;
  double mass = 0;
  for (std::size_t i = 0; i < structure.voxels.size(); ++i)
    mass += kGramsPerKilogram * structure.fractions[i] * phantom.mass(structure.voxels[i]);
  return mass;
}

}  // namespace voxgray
