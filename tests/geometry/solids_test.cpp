// Rays through capsules and applicators, against the plain question of which solid holds a point.
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>

#include "geometry/tissue_shares.hpp"

namespace voxgray {
namespace {

/// Bodies of frustums, spheres and sectors, which overlap. Each solid has a material of its own.
class RandomScene {
 public:
  explicit RandomScene(unsigned seed) : engine_(seed) {
    for (int body = 0; body < 6; ++body) {
      std::vector<RevolvedSolid>& solids = solids_.emplace_back();
      std::vector<Fill> fills;
      for (int i = 0; i < 4; ++i) {
        solids.push_back(solid(i));
        fills.push_back({4 * body + i, 1});
      }
      poses_.push_back({point(4), point(1), between(-180, 180)});
      scene_.add_body(scene_.add_form(solids, fills), poses_.back(), true);
    }
    scene_.list_neighbours();
  }

  [[nodiscard]] SceneView view() const { return scene_.view(); }
  Vec3d point(double reach) {
    return {between(-reach, reach), between(-reach, reach), between(-reach, reach)};
  }

  /// -1 in tissue.
  [[nodiscard]] int material_at(Vec3d place) const {
    for (std::size_t body = poses_.size(); body-- > 0;) {
      if (const RevolvedSolid* found = solid_at(solids_[body], poses_[body], place))
        return 4 * static_cast<int>(body) + found->material;
    }
    return -1;
  }

 private:
  double between(double low, double high) { return std::uniform_real_distribution(low, high)(engine_); }

  RevolvedSolid solid(int material) {
    RevolvedSolid made{.z = {between(-3, -0.1), between(0.1, 3)}, .material = material};
    made.radii = {between(0.2, 2), material == 0 ? 0 : between(0.2, 2)};
    if (material == 1) made.radii[1] = made.radii[0];
    if (material == 2) {
      made.shape = RevolvedSolid::Shape::kSphere;
      made.radii.fill(std::max(-made.z[0], made.z[1]));
    }
    if (const double start = between(-180, 180); material > 1)
      made.sector = {start, start + between(20, 180)};
    return made;
  }

  std::mt19937 engine_;
  SolidScene scene_;
  std::vector<std::vector<RevolvedSolid>> solids_;
  std::vector<Pose> poses_;
};

TEST(SolidWalk, EachPassageLiesInOneSolidOrInNone) {
  constexpr float kFarthest = 30, kRounding = 2e-3f;
  int in_solids = 0;
  for (unsigned seed = 1; seed <= 20; ++seed) {
    RandomScene scene(seed);
    for (int shot = 0; shot < 200; ++shot) {
      const Vec3d start = scene.point(10);
      const Vec3d direction = shot % 10 == 0 ? Vec3d{0, 0, 1} : normalized(scene.point(3) - start);
      const SolidRay ray{vector_cast<float>(start), vector_cast<float>(direction)};
      for (float from = 0; from < kFarthest;) {
        const Passage passage = scene.view().passage(ray, from, kFarthest, SceneView::kNoBody);
        ASSERT_GT(passage.end, from);
        in_solids += passage.solid != nullptr ? 1 : 0;
        for (int i = 0; i <= 8 && passage.end - from > 2 * kRounding; ++i) {
          const double along = std::lerp(from + kRounding, passage.end - kRounding, i / 8.0);
          ASSERT_EQ(scene.material_at(start + along * direction),
                    passage.solid ? passage.solid->material : -1)
              << "seed " << seed << ", shot " << shot << ", at " << along;
        }
        from = passage.end;
      }
    }
  }
  EXPECT_GT(in_solids, 4000);
}

TEST(SolidWalk, FindsACoatingOfAMicrometreFarFromTheCorner) {
  const std::vector<RevolvedSolid> solids{{.z = {-1, 1}, .radii = {0.251, 0.251}},
                                          {.z = {-1, 1}, .radii = {0.25, 0.25}, .material = 1}};
  SolidScene scene;
  scene.add_body(scene.add_form(solids, std::vector<Fill>{{0, 1}, {1, 1}}), {{400, 300, 500}}, true);
  scene.list_neighbours();
  const SolidRay ray{{398, 300, 500.3f}, {1, 0, 0}};
  double in_coating = 0;
  for (float from = 0; from < 4;) {
    const Passage passage = scene.view().passage(ray, from, 4, SceneView::kNoBody);
    if (passage.solid != nullptr && passage.solid->material == 0) in_coating += passage.end - from;
    from = passage.end;
  }
  EXPECT_NEAR(in_coating, 0.002, 2e-6);
}

TEST(TissueShares, LeaveOutTheBodysVolumeWhereverItLies) {
  const Grid grid{{12, 12, 12}, {1, 1.5, 2}, {0.5, 0.75, 1}};
  const std::vector<RevolvedSolid> rod{{.z = {-2.25, 2.25}, .radii = {0.4, 0.4}}};
  std::mt19937 engine(1);
  std::uniform_real_distribution<double> draw(-1, 1);
  for (int trial = 0; trial < 20; ++trial) {
    SolidScene scene;
    const Pose pose{{6 + draw(engine), 9 + draw(engine), 12 + draw(engine)},
                    {draw(engine), draw(engine), draw(engine)}};
    scene.add_body(scene.add_form(rod, std::vector<Fill>{{0, 1}}), pose, true);
    scene.list_neighbours();
    double displaced = 0;
    for (const TissueShare each : tissue_shares(scene, grid))
      displaced += (1 - each.share) * grid.voxel_volume();
    EXPECT_NEAR(displaced / (std::numbers::pi * 0.4 * 0.4 * 4.5), 1, 0.01) << trial;
  }
}

}  // namespace
}  // namespace voxgray
