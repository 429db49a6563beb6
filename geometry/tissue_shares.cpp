#include "geometry/tissue_shares.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/parallel.hpp"

namespace voxgray {
namespace {

/// The share of tissue along so many rays that cross a voxel in x. Each ray's lengths are exact, and their
/// places on the face are a golden-ratio lattice, which has no rows that a capsule's side could fall between.
double share_along_rays(const SceneView& scene, const Grid& grid, std::uint32_t voxel, std::uint32_t visitor,
                        int rays) {
  const Vec3d corner = vector_cast<double>(grid.cell(voxel)) * grid.spacing;
  const auto length = static_cast<float>(grid.spacing.x);
  double in_solids = 0;
  for (int i = 0; i < rays; ++i) {
    const Vec3d on_face{0, (i + 0.5) / rays, std::fmod((i + 0.5) * std::numbers::phi, 1.0)};
    const SolidRay ray{vector_cast<float>(corner + on_face * grid.spacing), {1, 0, 0}};
    for (float from = 0; from < length;) {
      const Passage passage = scene.passage(ray, from, length, visitor);
      if (passage.solid != nullptr) in_solids += passage.end - from;
      from = passage.end;
    }
  }
  return 1 - in_solids / (rays * static_cast<double>(length));
}

}  // namespace

std::vector<TissueShare> tissue_shares(const SolidScene& scene, const Grid& grid, std::uint32_t visitor) {
  const std::span<const std::uint32_t> bodies =
      visitor == SceneView::kNoBody ? scene.staying() : std::span(&visitor, 1);
  std::vector<std::uint32_t> voxels;
  for (const std::uint32_t body : bodies) {
    const std::vector<std::uint32_t> near = voxels_near(scene.rod(body), norm(grid.spacing) / 2, grid);
    voxels.insert(voxels.end(), near.begin(), near.end());
  }
  std::ranges::sort(voxels);
  voxels.erase(std::ranges::unique(voxels).begin(), voxels.end());

  // A few rays tell the voxels that lie wholly in an applicator. The others' shares err by about 0.003.
  constexpr int kFewRays = 13, kManyRays = 610;
  constexpr double kRounding = 1e-4;
  const SceneView view = scene.view();
  std::vector<TissueShare> shares(voxels.size());
  for_each_in_parallel(voxels.size(), [&](std::size_t i) {
    double share = share_along_rays(view, grid, voxels[i], visitor, kFewRays);
    if (share > kRounding) share = share_along_rays(view, grid, voxels[i], visitor, kManyRays);
    shares[i] = {voxels[i], share < TissueShare::kLeast ? 0 : static_cast<float>(share)};
  });
  std::erase_if(shares, [](const TissueShare& each) { return each.share == 1; });
  return shares;
}

Structure without_bodies(const Structure& structure, std::span<const TissueShare> shares) {
  Structure tissue{
      .name = structure.name, .voxels = {}, .fractions = {}, .outside_volume = structure.outside_volume};
  auto next = shares.begin();
  for (std::size_t i = 0; i < structure.voxels.size(); ++i) {
    const std::uint32_t voxel = structure.voxels[i];
    while (next != shares.end() && next->voxel < voxel) ++next;
    const float share = next != shares.end() && next->voxel == voxel ? next->share : 1;
    if (share == 0) continue;
    tissue.voxels.push_back(voxel);
    tissue.fractions.push_back(share * structure.fractions[i]);
  }
  return tissue;
}

}  // namespace voxgray
