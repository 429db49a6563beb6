#include "geometry/resample.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace voxgray {
namespace {

using Random = std::mt19937;
constexpr Fill kNothing{0, 0};

double uniform(Random& random, double low, double high) {
  return std::uniform_real_distribution(low, high)(random);
}

Vec3d random_vector(Random& random, double low, double high) {
  return {uniform(random, low, high), uniform(random, low, high), uniform(random, low, high)};
}

/// Uneven, with its axes in any order and direction, and each leaning by up to `lean`.
Lattice random_lattice(Random& random, double lean) {
  std::array order{0, 1, 2};
  std::ranges::shuffle(order, random);
  Lattice lattice{random_vector(random, -50, 50), {}};
  for (std::size_t i = 0; i < 3; ++i) {
    LatticeAxis& axis = lattice.axes[i];
    axis.direction = lean * random_vector(random, -1, 1);
    axis.direction[order[i]] = random() % 2 == 0 ? 1 : -1;
    axis.direction = normalized(axis.direction);
    axis.edges = {uniform(random, -3, 3)};
    for (auto cells = 5 + random() % 6; cells > 0; --cells)
      axis.edges.push_back(axis.edges.back() + uniform(random, 1, 3));
  }
  return lattice;
}

Matter random_matter(Random& random, std::size_t count, unsigned materials) {
  Matter matter;
  for (std::size_t i = 0; i < count; ++i) {
    matter.density.push_back(static_cast<float>(std::exp(uniform(random, -7, 1))));
    matter.material.push_back(static_cast<std::uint8_t>(random() % materials));
  }
  return matter;
}

Vec3d centre_of_mass(const Grid& grid, const Matter& matter) {
  Vec3d moment;
  for (std::size_t i = 0; i < matter.density.size(); ++i)
    moment = moment + double{matter.density[i]} * grid.centre(grid.cell(i));
  return (1 / std::accumulate(matter.density.begin(), matter.density.end(), 0.0)) * moment;
}

TEST(Resample, ConservesTheMassOfAnyUprightLattice) {
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const Lattice lattice = random_lattice(random, 0);
    const Matter matter = random_matter(random, lattice.voxel_count(), 3);
    const Grid grid = covering_grid(lattice, random_vector(random, 0.7, 7), {});
    // The grid may fall short by a thousandth of a voxel, which is rare among these trials.
    ASSERT_NEAR(resample(lattice, matter, grid, kNothing).mass(grid) / lattice_mass(lattice, matter), 1,
                1e-3);
    Grid wider = grid;
    wider.size = grid.size + Index3{2, 2, 2};
    wider.origin = grid.origin - random_vector(random, 0, 1) * grid.spacing;
    ASSERT_NEAR(resample(lattice, matter, wider, kNothing).mass(wider) / lattice_mass(lattice, matter), 1,
                1e-6);
  }
}

TEST(Resample, PutsAnObliqueVoxelWhereItBelongs) {
  Random random(2);
  for (int trial = 0; trial < 20; ++trial) {
    const Lattice lattice = random_lattice(random, 0.3);
    Matter matter{std::vector<float>(lattice.voxel_count()),
                  std::vector<std::uint8_t>(lattice.voxel_count())};
    Vec3d centre = lattice.origin;
    std::size_t index = 0;
    for (const std::size_t i : {2U, 1U, 0U}) {
      const LatticeAxis& axis = lattice.axes[i];
      const std::size_t cell = random() % axis.size();
      centre = centre + (axis.edges[cell] + axis.width(cell) / 2) * axis.direction;
      index = index * axis.size() + cell;
    }
    matter.density[index] = 1;
    const Grid grid = covering_grid(lattice, Vec3d{0.5, 0.5, 0.5}, {});
    const Matter result = resample(lattice, matter, grid, kNothing);
    ASSERT_NEAR(result.mass(grid) / lattice_mass(lattice, matter), 1, 0.01);
    ASSERT_LT(norm(centre_of_mass(grid, result) - centre), 0.05);
  }
}

/// The mass of each material that an upright lattice has in a box, from the overlap of each of its cells.
std::array<double, 3> masses_in(const Box& box, const Lattice& lattice, const Matter& matter) {
  std::array<double, 3> masses{};
  for (std::size_t voxel = 0; voxel < lattice.voxel_count(); ++voxel) {
    double volume = 1;
    std::size_t rest = voxel;
    for (const LatticeAxis& axis : lattice.axes) {
      const std::size_t cell = rest % axis.size();
      rest /= axis.size();
      const auto [low, high] = std::minmax(
          {dot(box.min - lattice.origin, axis.direction), dot(box.max - lattice.origin, axis.direction)});
      volume *= std::max(0.0, std::min(high, axis.edges[cell + 1]) - std::max(low, axis.edges[cell]));
    }
    masses.at(matter.material[voxel]) += volume * matter.density[voxel];
  }
  return masses;
}

TEST(Resample, GivesEachVoxelTheMatterThatOverlapsIt) {
  Random random(4);
  for (int trial = 0; trial < 12; ++trial) {
    const Lattice lattice = random_lattice(random, 0);
    const Matter matter = random_matter(random, lattice.voxel_count(), 3);
    const Grid grid = covering_grid(lattice, random_vector(random, 2, 5), {});
    const Matter result = resample(lattice, matter, grid, kNothing);
    for (std::size_t voxel = 0; voxel < grid.voxel_count(); ++voxel) {
      const Vec3d centre = grid.centre(grid.cell(voxel));
      const auto masses =
          masses_in({centre - 0.5 * grid.spacing, centre + 0.5 * grid.spacing}, lattice, matter);
      ASSERT_NEAR(result.density[voxel] * grid.voxel_volume() / (masses[0] + masses[1] + masses[2]), 1, 1e-5);
      ASSERT_EQ(result.material[voxel], std::ranges::max_element(masses) - masses.begin());
    }
  }
}

TEST(Resample, TakesTheMaterialWithMostMass) {
  const Lattice lattice{{},
                        {LatticeAxis::even({1, 0, 0}, 5, 1), LatticeAxis::even({0, 1, 0}, 1, 1),
                         LatticeAxis::even({0, 0, 1}, 1, 1)}};
  const Matter matter{{1, 1.5, 1, 0.1F, 0.1F}, {1, 2, 1, 3, 3}};
  const Matter result = resample(lattice, matter, covering_grid(lattice, Vec3d{6, 1, 1}, {}), {0, 0.2});
  EXPECT_EQ(result.material, std::vector<std::uint8_t>{1});
  EXPECT_FLOAT_EQ(result.density[0], 3.9F / 6);
}

TEST(Quantize, KeepsEachMaterialsMassWithinTheLimitOfFills) {
  Random random(3);
  const Grid grid{{90, 80, 75}, {1, 2, 3}, {}};  // enough for the voxels to be sorted in two parts
  for (const unsigned materials : {3U, 255U}) {
    const Matter matter = random_matter(random, grid.voxel_count(), materials);
    const Phantom phantom = quantize(grid, matter);
    EXPECT_LE(phantom.fills.size(), Phantom::kMaxFills);
    std::vector<double> masses(materials);
    for (std::size_t i = 0; i < grid.voxel_count(); ++i) {
      masses[matter.material[i]] += matter.density[i] * 6e-3;
      ASSERT_EQ(phantom.fills[phantom.voxels[i]].material, matter.material[i]);
      ASSERT_NEAR(phantom.density(i) / matter.density[i], 1, materials == 3 ? 0x1p-8 : 0x1p-2);
    }
    const std::vector<MaterialShare> shares = material_shares(phantom);
    for (std::size_t i = 0; i < materials; ++i) EXPECT_NEAR(shares.at(i).mass / masses[i], 1, 1e-12);
  }
}

}  // namespace
}  // namespace voxgray
