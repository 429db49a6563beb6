#include "engine/sources/shaped_beam.hpp"

#include <cmath>
#include <numbers>

#include "engine/sources/beam.hpp"
#include "engine/sources/emissions.hpp"

namespace voxgray {
namespace {

class ShapedBeamFeeder final : public Feeder {
 public:
  ShapedBeamFeeder(const ShapedBeam& shaped, const Grid& grid)
      : bins_(bins_of(spectrum_emissions(shaped.particle, shaped.spectrum))) {
    const auto& [beam, shaping, particle, spectrum] = shaped;
    const auto [axis, first, second] = axes_of(beam);
    Vec3d start = start_of(beam, grid);
    if (!beam.field_distance) start = start + shaping.centre[0] * first + shaping.centre[1] * second;
    const double sigma_per_width = 1 / std::sqrt(8 * std::numbers::ln2);
    view_ = {.bins = nullptr,
             .spectrum = {0, static_cast<std::uint32_t>(bins_.size())},
             .start = in_voxels(start - grid.min_corner(), grid),
             .first = vector_cast<float>(first),
             .second = vector_cast<float>(second),
             .axis = vector_cast<float>(axis),
             .inverse_spacing = in_voxels({1, 1, 1}, grid),
             .distance = static_cast<float>(beam.field_distance.value_or(0)),
             .cone = beam.field_distance ? cone_of(beam, shaping) : FieldCone{},
             .half_x = static_cast<float>(beam.field[0] / 2),
             .half_y = static_cast<float>(beam.field[1] / 2),
             .round = shaping.round,
             .sigma_x = static_cast<float>(sigma_per_width * shaping.spot[0]),
             .sigma_y = static_cast<float>(sigma_per_width * shaping.spot[1])};
  }

  void feed(HistoryRange range, const Share& share, Intake& intake) const override {
    ShapedBeamView placed = view_;
    placed.bins = intake.place(bins_);
    intake.take_drawn(range, share, placed);
  }

 private:
  std::vector<SourceBin> bins_;
  ShapedBeamView view_{};
};

}  // namespace

FieldCone cone_of(const Beam& beam, const BeamShaping& shaping) {
  const auto edges = [&](std::size_t side) {
    const double centre = shaping.centre.at(side), half = beam.field.at(side) / 2;
    return std::array{(centre - half) / beam.field_distance.value(),
                      (centre + half) / beam.field_distance.value()};
  };
  return FieldCone::through(edges(0), edges(1), shaping.round);
}

double field_area(const Beam& beam, const BeamShaping& shaping) {
  return beam.field[0] * beam.field[1] * (shaping.round ? kPi / 4 : 1);
}

SourceTraits fed_traits(const ShapedBeam& shaped) {
  std::vector<Emission> emissions = spectrum_emissions(shaped.particle, shaped.spectrum);
  drop_empty(emissions);
  return {.emissions = emissions, .history_energy = most_carried(emissions)};
}

std::unique_ptr<Feeder> make_feeder(const ShapedBeam& shaped, const Grid& grid) {
  return std::make_unique<ShapedBeamFeeder>(shaped, grid);
}

}  // namespace voxgray
