#include "engine/sources/source_tables.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>

namespace voxgray {
namespace {

Vec3 in_voxels(Vec3d length, const Grid& grid) {
  return vector_cast<float>(length / grid.spacing);
}

Emitter make_emitter(const Beam& beam, const Grid& grid) {
  const Vec3d axis = normalized(beam.direction);
  // The part of +x normal to the axis, in a form that keeps its digits for a beam almost along x.
  const double off_x = std::hypot(axis.y, axis.z);
  const Vec3d first =
      off_x > 0 ? Vec3d{off_x, -axis.x * axis.y / off_x, -axis.x * axis.z / off_x} : Vec3d{0, 1, 0};
  const Vec3d second = cross(axis, first);
  const auto [width, height] = beam.field;
  const Vec3d position = beam.position - grid.min_corner();
  Emitter emitter{};
  emitter.axis = vector_cast<float>(axis);
  if (!beam.field_distance) {
    emitter.shape = Emitter::Shape::kParallel;
    emitter.position = in_voxels(position - (width / 2) * first - (height / 2) * second, grid);
    emitter.first = in_voxels(width * first, grid);
    emitter.second = in_voxels(height * second, grid);
    return emitter;
  }
  // A side of zero is a fan or a pencil: the limit of a narrow one.
  const auto half_angle = [&](double side) {
    return std::max(std::atan(side / (2 * *beam.field_distance)), 1e-12);
  };
  emitter.shape = Emitter::Shape::kDivergent;
  emitter.position = in_voxels(position, grid);
  emitter.first = vector_cast<float>(first);
  emitter.second = vector_cast<float>(second);
  emitter.quarter_solid_angle =
      static_cast<float>(std::asin(std::sin(half_angle(width)) * std::sin(half_angle(height))));
  emitter.sine = static_cast<float>(std::sin(half_angle(height)));
  emitter.cotangent = static_cast<float>(1 / std::tan(half_angle(height)));
  return emitter;
}

Emitter make_emitter(const BoxEmitter& box, const Grid& grid) {
  Emitter emitter{};
  emitter.shape = Emitter::Shape::kBox;
  emitter.position = in_voxels(box.min - grid.min_corner(), grid);
  emitter.first = in_voxels(box.max - box.min, grid);
  return emitter;
}

Emitter make_emitter(const PointEmitter& point, const Grid& grid) {
  return make_emitter(BoxEmitter{point.position, point.position}, grid);
}

/// Vose's (1991) construction. The probabilities need not be normalised.
void fill_alias_table(std::vector<double> probabilities, std::span<SourceBin> bins) {
  const double mean =
      std::reduce(probabilities.begin(), probabilities.end()) / static_cast<double>(bins.size());
  std::vector<std::uint32_t> under;
  std::vector<std::uint32_t> over;
  for (std::uint32_t i = 0; i < bins.size(); ++i) {
    probabilities[i] /= mean;
    bins[i].keep = UINT32_MAX;
    bins[i].alias = i;
    (probabilities[i] < 1 ? under : over).push_back(i);
  }
  while (!under.empty() && !over.empty()) {
    const std::uint32_t small = under.back();
    const std::uint32_t large = over.back();
    under.pop_back();
    bins[small].keep = static_cast<std::uint32_t>(std::ldexp(std::max(probabilities[small], 0.0), 32));
    bins[small].alias = large;
    probabilities[large] -= 1 - probabilities[small];
    if (probabilities[large] < 1) {
      over.pop_back();
      under.push_back(large);
    }
  }
}

double total_weight(const Spectrum& spectrum) {
  return std::reduce(spectrum.weights.begin(), spectrum.weights.end());
}

}  // namespace

SourceTables::SourceTables(std::span<const Source> sources, const Grid& grid) {
  std::vector<double> probabilities;
  for (const Source& source : sources) {
    const auto& [edges, weights] = source.spectrum;
    const double scale = source.weight / total_weight(source.spectrum);
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if (weights[i] * scale <= 0) continue;
      bins_.push_back({static_cast<float>(edges[i]), static_cast<float>(edges[i + 1] - edges[i]),
                       static_cast<int>(emitters_.size()), 0, 0});
      probabilities.push_back(weights[i] * scale);
    }
    emitters_.push_back(
        std::visit([&](const auto& shape) { return make_emitter(shape, grid); }, source.shape));
    emitters_.back().particle = source.particle;
  }
  fill_alias_table(std::move(probabilities), bins_);
}

bool reaches_grid(const Source& source, const Grid& grid) {
  Source alone = source;
  alone.weight = 1;
  const SourceTables tables({&alone, 1}, grid);
  const BorderedGrid bordered = BorderedGrid::around(grid);
  bool reached = false;
  for (std::uint64_t trial = 0; trial < 1'000'000 && !reached; ++trial) {
    HistoryStream stream{trial};
    tables.view().sample(stream.next(0), stream, 0,
                         [&](Particle particle) { reached |= enter_grid(bordered, particle); });
  }
  return reached;
}

double mean_energy(const Spectrum& spectrum) {
  double sum = 0;
  for (std::size_t i = 0; i < spectrum.weights.size(); ++i) {
    sum += spectrum.weights[i] * std::midpoint(spectrum.edges[i], spectrum.edges[i + 1]);
  }
  return sum / total_weight(spectrum);
}

double max_history_energy(std::span<const Source> sources) {
  float most = 0;
  for (const Source& source : sources) {
    most = std::max(most, carried_energy(source.particle, static_cast<float>(source.spectrum.edges.back())));
  }
  return static_cast<double>(most);
}

}  // namespace voxgray
