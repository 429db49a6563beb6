#pragma once

#include "analysis/dose_map.hpp"

namespace voxgray {

struct CommonBins {
  BinEdges edges;
  bool aligned = true;  // every edge is an edge of both grids, so averaging is exact
};

/// Along each axis, the coarser grid's bins that the other grid covers. Bins narrower than the other grid's
/// at that place are joined. Throws InputError if there are none.
CommonBins common_bins(const DoseMap& reference, const DoseMap& evaluated);

/// The mean by volume over each of `bins`, which lie within the map. Sigma is averaged like the dose: that is
/// exact if the voxels are fully correlated, and an upper bound otherwise.
DoseMap average_into(const DoseMap& map, const BinEdges& bins);

}  // namespace voxgray
