#include "engine/sources/source_tables.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "engine/sources/emissions.hpp"
#include "engine/sources/phase_space_feed.hpp"
#include "engine/sources/plan_tables.hpp"
#include "engine/sources/voxel_emitter.hpp"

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

Emitter make_emitter(const VoxelEmitter& image, const Grid& grid) {
  const Vec3d corner = image.grid.min_corner();
  Emitter emitter = make_emitter(BoxEmitter{corner, corner + image.grid.spacing}, grid);
  emitter.shape = Emitter::Shape::kVoxels;
  emitter.second = vector_cast<float>(grid.size);
  emitter.row = static_cast<std::uint32_t>(image.grid.size.x);
  emitter.rows = static_cast<std::uint32_t>(image.grid.size.y);
  return emitter;
}

/// A source that is fed has no tables here.
Emitter make_emitter(const auto& /*shape*/, const Grid& /*grid*/) {
  return {};
}

bool any_enters(std::span<const Particle> particles, const BorderedGrid& grid) {
  return std::ranges::any_of(
      particles, [&](Particle particle) { return particle.energy > 0 && enter_grid(grid, particle); });
}

/// The bins of one draw, before they get their alias table.
struct Lottery {
  std::vector<SourceBin> bins;
  std::vector<double> probabilities;

  void add(std::span<const Emission> group, double weight, std::size_t emitter) {
    const auto add_bin = [&](const Emission& emission) {
      bins.push_back({static_cast<float>(emission.low),
                      static_cast<float>(emission.high - emission.low),
                      {},
                      static_cast<std::uint16_t>(emitter),
                      emission.particle});
      probabilities.push_back(weight * emission.yield);
    };
    Emission nothing{.yield = 1};
    for (const Emission& emission : group) {
      add_bin(emission);
      nothing.yield -= emission.yield;
    }
    if (nothing.yield > 1e-10) add_bin(nothing);
  }

  TableRange append_to(std::vector<SourceBin>& table) {
    const std::vector<AliasColumn> columns = make_alias_table(probabilities);
    const auto first = static_cast<std::uint32_t>(table.size());
    for (std::size_t i = 0; i < bins.size(); ++i) {
      bins[i].column = {columns[i].keep, first + columns[i].alias};
      table.push_back(bins[i]);
    }
    return {first, static_cast<std::uint32_t>(bins.size())};
  }
};

}  // namespace

SourceTables::SourceTables(std::span<const Source> sources, const Grid& grid) {
  if (sources.front().is_fed()) return;
  Lottery first_draw;
  for (const Source& source : sources) {
    Emitter emitter = std::visit([&](const auto& shape) { return make_emitter(shape, grid); }, source.shape);
    if (const auto* image = std::get_if<VoxelEmitter>(&source.shape)) {
      const std::vector<SourceCell> cells = make_source_cells(*image, grid);
      emitter.cells = {static_cast<std::uint32_t>(cells_.size()), static_cast<std::uint32_t>(cells.size())};
      cells_.insert(cells_.end(), cells.begin(), cells.end());
    }
    const std::vector<std::vector<Emission>> groups = emission_groups(source);
    first_draw.add(groups.at(0), source.weight, emitters_.size());
    emitter.draws = {static_cast<std::uint32_t>(draws_.size()),
                     static_cast<std::uint32_t>(groups.size() - 1)};
    for (const std::vector<Emission>& group : std::span(groups).subspan(1)) {
      Lottery draw;
      draw.add(group, 1, emitters_.size());
      draws_.push_back(draw.append_to(bins_));
    }
    emitters_.push_back(emitter);
  }
  first_draw_ = first_draw.append_to(bins_);
}

bool reaches_grid(const Source& source, const Grid& grid) {
  if (const auto* image = std::get_if<VoxelEmitter>(&source.shape)) return weight_inside(*image, grid) > 0;
  constexpr std::uint64_t kTrials = 1'000'000;
  const BorderedGrid bordered = BorderedGrid::around(grid);
  bool reached = false;
  if (const auto* file = std::get_if<PhaseSpace>(&source.shape)) {
    std::uint64_t tried = 0;
    feed_groups(*file, grid, {0, file->histories}, [&](HistoryRange /*groups*/, const ParticleGroups& piece) {
      reached = any_enters(piece.particles, bordered);
      tried += piece.particles.size();
      return !reached && tried < kTrials;
    });
    return reached;
  }
  const auto* plan = std::get_if<Plan>(&source.shape);
  const PlanTables heads = plan != nullptr ? PlanTables(*plan, grid) : PlanTables();
  const SourceTables tables({&source, 1}, grid);
  const auto try_out = [&](Particle particle) { reached |= any_enters({&particle, 1}, bordered); };
  for (std::uint64_t trial = 0; trial < kTrials && !reached; ++trial) {
    HistoryStream stream{trial};
    try_out(plan != nullptr ? heads.view().sample(trial, 0)
                            : tables.view().sample(stream.next(0), stream, 0, try_out));
  }
  return reached;
}

}  // namespace voxgray
