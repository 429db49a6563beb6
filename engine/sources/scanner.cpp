#include "engine/sources/scanner.hpp"

#include <algorithm>
#include <cmath>

#include "core/angles.hpp"
#include "engine/sources/emissions.hpp"
#include "engine/sources/sampled.hpp"
#include "physics/composition.hpp"

namespace voxgray {
namespace {

std::vector<Emission> tube_emissions(const Scanner& scanner) {
  std::vector<Emission> emissions = spectrum_emissions(ParticleKind::kPhoton, scanner.spectrum);
  drop_empty(emissions);
  return emissions;
}

/// Per mm, with coherent scattering, as for a narrow beam.
double narrow_beam_attenuation(const Material& material, double energy) {
  return kCmPerMm * material.density * sum_by_mass(material, [&](const Element& atom) {
           return atom.coherent(energy) + atom.incoherent(energy) + atom.photoelectric(energy) +
                  atom.pair(energy);
         });
}

std::vector<float> thicknesses_across(const BowTie& bow_tie, const FieldCone& cone) {
  const auto& [material, angles, thicknesses] = bow_tie;
  std::vector<float> table;
  for (int node = 0; node <= ScannerView::kThicknessIntervals; ++node) {
    const double place = static_cast<double>(node) / ScannerView::kThicknessIntervals;
    const double angle =
        std::lerp(double{cone.first_angle}, double{cone.last_angle}, place) / kRadiansPerDegree;
    const auto above = std::upper_bound(angles.begin() + 1, angles.end() - 1, angle) - angles.begin();
    const double part =
        std::clamp((angle - angles[above - 1]) / (angles[above] - angles[above - 1]), 0.0, 1.0);
    table.push_back(static_cast<float>(std::lerp(thicknesses[above - 1], thicknesses[above], part)));
  }
  return table;
}

std::vector<SweepView> sweep_views(std::span<const TubeSweep> sweeps, const Grid& grid) {
  std::vector<double> exposures;
  for (const TubeSweep& sweep : sweeps) exposures.push_back(sweep.exposure);
  const std::vector<AliasColumn> columns = make_alias_table(exposures);
  std::vector<SweepView> views;
  for (const auto& [angles, z, exposure] : sweeps) {
    views.push_back({static_cast<float>(angles[0] / 360 - std::floor(angles[0] / 360)),
                     static_cast<float>((angles[1] - angles[0]) / 360),
                     static_cast<float>((z[0] - grid.min_corner().z) / grid.spacing.z),
                     static_cast<float>((z[1] - z[0]) / grid.spacing.z), columns[views.size()]});
  }
  return views;
}

class ScannerFeeder final : public Feeder {
 public:
  ScannerFeeder(const Scanner& scanner, const Grid& grid) : tables_(scanner, grid) {}

  void feed(HistoryRange range, const Share& share, Intake& intake) const override {
    intake.take_drawn(range, share, tables_.view([&](const auto& table) { return intake.place(table); }));
  }

 private:
  ScannerTables tables_;
};

}  // namespace

ScannerTables::ScannerTables(const Scanner& scanner, const Grid& grid)
    : emissions_(tube_emissions(scanner)), sweeps_(sweep_views(scanner.sweeps, grid)) {
  const double distance = scanner.source_distance;
  constants_.cone = FieldCone::through({scanner.fan[0] / distance, scanner.fan[1] / distance},
                                       {scanner.width[0] / distance, scanner.width[1] / distance}, false);
  if (scanner.bow_tie) {
    thicknesses_ = thicknesses_across(*scanner.bow_tie, constants_.cone);
    constants_.least_thickness = std::ranges::min(thicknesses_);
    emissions_ = in_narrow_bins(emissions_);
    double passing = 0;
    for (Emission& emission : emissions_) {
      const double attenuation = narrow_beam_attenuation(scanner.bow_tie->material, emission.mean_energy());
      attenuations_.push_back(static_cast<float>(attenuation));
      passing += emission.yield *= std::exp(-attenuation * constants_.least_thickness);
    }
    for (Emission& emission : emissions_) emission.yield = passing > 0 ? emission.yield / passing : 0;
    if (passing == 0) return;  // which `efficiency` tells
  }
  bins_ = bins_of(emissions_);
  constants_.spectrum = {0, static_cast<std::uint32_t>(bins_.size())};
  constants_.sweep_count = static_cast<std::uint32_t>(sweeps_.size());
  const Vec3 axis = in_voxels(Vec3d{scanner.axis[0], scanner.axis[1], 0} - grid.min_corner(), grid);
  constants_.axis_x = axis.x;
  constants_.axis_y = axis.y;
  constants_.source_distance = static_cast<float>(distance);
  constants_.inverse_spacing = in_voxels({1, 1, 1}, grid);
}

double ScannerTables::extra_path(double angle, double sine) const {
  const FieldCone& cone = constants_.cone;
  constexpr int kIntervals = ScannerView::kThicknessIntervals;
  const double place = kIntervals * (angle - cone.first_angle) / (double{cone.last_angle} - cone.first_angle);
  const int node = std::clamp(static_cast<int>(place), 0, kIntervals - 1);
  const double thickness =
      std::lerp(double{thicknesses_[node]}, double{thicknesses_[node + 1]}, place - node);
  return thickness / std::sqrt(1 - sine * sine) - constants_.least_thickness;
}

double ScannerTables::passing_solid_angle() const {
  if (thicknesses_.empty()) return constants_.cone.solid_angle();
  return constants_.cone.integral([&](double angle, double sine) {
    const double path = extra_path(angle, sine);
    double passing = 0;
    for (std::size_t i = 0; i < emissions_.size(); ++i)
      passing += emissions_[i].yield * std::exp(-attenuations_[i] * path);
    return passing;
  });
}

std::vector<Emission> ScannerTables::central_fluence() const {
  const double area = passing_solid_angle() * square(kCmPerMm * constants_.source_distance);
  std::vector<Emission> fluence = emissions_;
  for (std::size_t i = 0; i < fluence.size(); ++i)
    fluence[i].yield *= (thicknesses_.empty() ? 1 : std::exp(-attenuations_[i] * extra_path(0, 0))) / area;
  return fluence;
}

/// The emissions are those before the bow-tie.
SourceTraits fed_traits(const Scanner& scanner) {
  const std::vector<Emission> emissions = tube_emissions(scanner);
  return {.emissions = emissions, .history_energy = most_carried(emissions)};
}

std::unique_ptr<Feeder> make_feeder(const Scanner& scanner, const Grid& grid) {
  return std::make_unique<ScannerFeeder>(scanner, grid);
}

}  // namespace voxgray
