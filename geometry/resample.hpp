#pragma once

#include "geometry/grid.hpp"
#include "geometry/lattice.hpp"
#include "geometry/matter.hpp"

namespace voxgray {

/// Each voxel of the grid gets the mass that lies within it, and the material that has most of that mass.
/// What the lattice does not cover holds `outside`. Overlaps are exact for an upright lattice. For any other
/// they are exact along x, and sampled at four or more points a voxel along y and z.
Matter resample(const Lattice& lattice, const Matter& matter, const Grid& grid, Fill outside);

/// In g.
double lattice_mass(const Lattice& lattice, const Matter& matter);

}  // namespace voxgray
