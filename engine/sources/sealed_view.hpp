#pragma once

#include <cstdint>

#include "engine/sources/active_volume.hpp"
#include "engine/sources/source_view.hpp"
#include "geometry/solid_walk.hpp"
#include "physics/photon_view.hpp"

/// What transport reads of a problem's sealed sources. SealedTables owns the tables.
namespace voxgray {

struct CapsuleView {
  TableRange lines, rings;
  float yield;  // photons in a decay. A history follows one, with this weight
};

struct SealedSourceView {
  TableRange dwells;  // none for a source of another kind
  CapsuleView capsule;
  bool visits;  // its capsule is there only for its own photons
};

struct DwellView {
  std::uint32_t body;
  AliasColumn column;
};

/// For each voxel that a body reaches into, one over the share of it that is left to tissue; zero if it has
/// none. They lie in a hash table, with a bit for each voxel that spares the others the search.
struct TissueFactors {
  struct alignas(16) Entry {
    std::uint32_t voxel = 0;  // zero, which is in the border, for a free place
    std::uint32_t visitor = 0;
    float factor = 0;
  };

  const std::uint32_t* marks;
  const Entry* entries;
  std::uint32_t shift;  // the table has 2^(32 - shift) places

  [[nodiscard]] HOST_DEVICE std::uint32_t first_place(std::uint32_t voxel, std::uint32_t visitor) const {
    constexpr std::uint32_t kGoldenRatio = 0x9e3779b1U;
    return ((voxel + visitor * kGoldenRatio) * kGoldenRatio) >> shift;
  }
  [[nodiscard]] HOST_DEVICE std::uint32_t next_place(std::uint32_t place) const {
    return (place + 1) & (UINT32_MAX >> shift);
  }

  /// While that visitor is there.
  [[nodiscard]] HOST_DEVICE float at(std::uint32_t voxel, std::uint32_t visitor) const {
    if ((read_only(marks[voxel / 32]) >> (voxel % 32) & 1U) == 0) return 1;
    for (std::uint32_t place = first_place(voxel, visitor);;) {
      const Entry entry = read_only(entries[place]);
      if (entry.voxel == voxel && entry.visitor == visitor) return entry.factor;
      if (entry.voxel != 0) {
        place = next_place(place);
      } else if (visitor != SceneView::kNoBody) {  // which is not in this voxel
        visitor = SceneView::kNoBody;
        place = first_place(voxel, visitor);
      } else {
        return 1;
      }
    }
  }
};

struct SealedView {
  static constexpr int kWater = 0;  // among the materials of `photons`
  /// TG-43's water, in g/cm² per mm, and the mm beyond the sources and the grid to which it is followed.
  static constexpr float kWaterMassPerMm = 0.0998f, kWaterMargin = 400;

  const SealedSourceView* sources;  // for each of the problem's
  const DwellView* dwells;
  const SourceBin* lines;
  const ActiveRing* rings;
  SceneView scene;
  TissueFactors tissue;
  PhotonView photons;  // of the solids' materials
  Vec3 low, high;      // a box around the dwells, in mm from the grid's corner
  bool in_water;
  float densest;  // the phantom's greatest density over that of the water, and at least one
};

}  // namespace voxgray
