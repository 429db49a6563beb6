#include "analysis/dose_map.hpp"

namespace voxgray {
namespace {

struct Corners {
  Vec3d min, max;
};

Corners corners(const BinEdges& edges, std::size_t bin) {
  const auto& [xs, ys, zs] = edges.axes;
  const std::size_t x = bin % edges.size(0);
  const std::size_t y = bin / edges.size(0) % edges.size(1);
  const std::size_t z = bin / edges.size(0) / edges.size(1);
  return {{xs[x], ys[y], zs[z]}, {xs[x + 1], ys[y + 1], zs[z + 1]}};
}

}  // namespace

BinEdges BinEdges::of(const Grid& grid) {
  BinEdges edges;
  for (int axis = 0; axis < 3; ++axis) {
    for (int i = 0; i <= grid.size[axis]; ++i) {
      edges.axes[axis].push_back(grid.min_corner()[axis] + i * grid.spacing[axis]);
    }
  }
  return edges;
}

Vec3d BinEdges::centre(std::size_t bin) const {
  const auto [min, max] = corners(*this, bin);
  return 0.5 * (min + max);
}

double BinEdges::volume(std::size_t bin) const {
  const auto [min, max] = corners(*this, bin);
  const Vec3d side = max - min;
  return side.x * side.y * side.z;
}

double DoseMap::integral() const {
  double sum = 0;
  for (std::size_t bin = 0; bin < dose.size(); ++bin) sum += dose[bin] * edges.volume(bin);
  return sum;
}

}  // namespace voxgray
