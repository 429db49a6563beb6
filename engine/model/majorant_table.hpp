#pragma once

#include <cstdint>
#include <vector>

#include "engine/model/settings.hpp"
#include "engine/transport/transport_view.hpp"
#include "geometry/phantom.hpp"
#include "geometry/regions.hpp"

namespace voxgray {

/// The majorants for Woodcock tracking: M(E) ≥ μ(E) in every voxel. A photon flies from one tentative site to
/// the next at the rate M, and collides at a site with the chance μ/M. That is exact for any such bound, but
/// the time goes with the number of sites. The majorants lie on the nodes of the cross sections and are
/// interpolated alike, so they bound those between the nodes too, and across absorption edges.
///
/// One voxel of metal would raise M everywhere, and in the air around a patient nearly all sites are idle. So
/// where it pays, the phantom is cut into regions with majorants of their own; see geometry/regions.hpp.
class MajorantTable {
 public:
  /// `max_energy` is the highest of any particle.
  MajorantTable(const Phantom& phantom, const BlockView& blocks, const PhotonView& photons,
                const TransportSettings& settings, double max_energy);

  [[nodiscard]] bool has_regions() const { return !regions_.empty(); }

  /// `place` takes a vector and returns where the back end keeps its elements.
  template <class Place>
  [[nodiscard]] MajorantView view(Place&& place) const {
    return {place(nodes_), has_regions(), place(regions_), place(block_regions_), place(voxel_regions_)};
  }

 private:
  void map_regions(const std::vector<BoundedRegion>& regions, const Grid& grid, const BlockView& blocks);

  std::vector<float> nodes_;
  std::vector<Region> regions_;
  std::vector<std::uint32_t> block_regions_;
  std::vector<std::uint16_t> voxel_regions_;
};

}  // namespace voxgray
