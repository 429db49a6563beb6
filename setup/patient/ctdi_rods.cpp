#include "setup/patient/ctdi_rods.hpp"

#include <array>

#include "geometry/tissue_shares.hpp"

namespace voxgray {

std::vector<Structure> ctdi_rods(CtdiPhantom phantom, const Grid& grid) {
  const double off = ctdi::radius(phantom) - ctdi::kRodDepth;
  const std::array<Vec3d, 5> centres{{{0, 0, 0}, {0, -off, 0}, {off, 0, 0}, {0, off, 0}, {-off, 0, 0}}};
  const std::array rod{RevolvedSolid{.z = {-ctdi::kRodLength / 2, ctdi::kRodLength / 2},
                                     .radii = {ctdi::kRodRadius, ctdi::kRodRadius}}};
  std::vector<Structure> rods;
  for (const Vec3d& centre : centres) {
    SolidScene scene(grid.min_corner());
    const std::uint32_t body =
        scene.add_body(scene.add_form(rod, std::array{Fill{}}), {centre}, /*stays=*/false);
    Structure structure{.name = std::string(ctdi::kRodNames.at(rods.size())), .voxels = {}, .fractions = {}};
    for (const auto& [voxel, outside] : tissue_shares(scene, grid, body)) {
      structure.voxels.push_back(voxel);
      structure.fractions.push_back(1 - outside);
    }
    rods.push_back(std::move(structure));
  }
  return rods;
}

}  // namespace voxgray
