#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "core/errors.hpp"
#include "engine/transport/photon_flight.hpp"
#include "engine/zones.hpp"
#include "tests/engine/problems.hpp"

namespace voxgray {
namespace {

using enum ParticleKind;

TransportSettings settings_for(const Problem& problem) {
  return resolve_settings(problem, VarianceReduction::kAuto);
}

TEST(RandomStream, IsPhiloxKeyedBySeedAndHistory) {
  const RandomBlock zero = HistoryStream{}.next(0);  // Random123's known answer
  EXPECT_THAT((std::array{zero.a, zero.b, zero.c, zero.d}),
              testing::ElementsAre(0x6627e8d5U, 0xe169c58dU, 0xbc57ac4cU, 0x9b00dbd8U));
  double product = 0;
  constexpr int kPairs = 100'000;
  for (std::uint64_t i = 0; i < kPairs; ++i) {
    product += (uniform(HistoryStream{i}.next(1).a) - 0.5) * (uniform(HistoryStream{i}.next(2).a) - 0.5);
  }
  EXPECT_NEAR(12 * product / kPairs, 0, 4 / std::sqrt(kPairs)) << "neighbouring seeds are correlated";
}

TEST(Settings, FollowVoxelsAndSources) {
  const TransportSettings megavolt = settings_for(beam_on_water(kPhoton, 6, {4, 4, 4}, 2, 4));
  EXPECT_EQ(megavolt.electron_cutoff, 0.2);
  EXPECT_GT(megavolt.photon_splitting, 1);
  EXPECT_FALSE(megavolt.track_length_estimator);
  EXPECT_TRUE(settings_for(beam_on_water(kPhoton, 0.06, {4, 4, 4}, 2, 4)).track_length_estimator);

  const TransportSettings fine = settings_for(beam_on_water(kPhoton, 0.06, {4, 4, 4}, 0.1, 0.2));
  EXPECT_LT(collision_range(reference_water(), fine.electron_cutoff), 0.01 / 4);
  EXPECT_TRUE(fine.analogue());

  Problem electrons = beam_on_water(kElectron, 0.2, {4, 4, 4}, 2, 4);
  EXPECT_DOUBLE_EQ(settings_for(electrons).electron_cutoff, 0.01);
  electrons.transport.electron_cutoff = 0.1;
  EXPECT_EQ(settings_for(electrons).electron_cutoff, 0.1);
}

TEST(Settings, RefuseASourceThatMisses) {
  Problem problem = beam_on_water(kPhoton, 1, {4, 4, 4}, 2, 4);
  problem.sources.push_back(problem.sources[0]);
  std::get<Beam>(problem.sources[1].shape).direction.z = -1;
  EXPECT_THAT([&] { settings_for(problem); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("sources[1]")));
}

TEST(Zones, ReachOneVoxelPastTheirCause) {
  const Problem problem = beam_on_slabs(kPhoton, 6);
  const std::vector<Zone> zones = find_zones(problem, settings_for(problem));
  const BorderedGrid grid = BorderedGrid::around(problem.phantom.grid);
  std::string column;
  for (int z = 0; z < 24; ++z)
    column += ".ig"[static_cast<int>(zones[grid.voxel_at(vector_cast<float>(Index3{8, 8, z}))])];
  //                 wwwwbbbwwwaawwwtwwwwwwww
  EXPECT_EQ(column, "i..ii.ii.gggg.iii......i");
}

TEST(Majorant, BoundsEverySiteAlsoAtAbsorptionEdges) {
  Problem problem = beam_on_slabs(kPhoton, 20);
  add_slab(problem, "lead", 16, 17);
  const Model model(problem, settings_for(problem));
  const TransportView view = model.view();
  ASSERT_TRUE(view.majorants.has_box);
  std::mt19937 random(3);
  const auto u = [&] { return uniform(random()); };
  int in_box = 0;
  for (int trial = 0; trial < 300'000; ++trial) {
    const GridPoint point = PhotonGrid::locate(0.001f * std::pow(20'000.0f, u()));
    const Majorants majorants = view.majorants.at(point);
    const Vec3 start = Vec3{u(), u(), u()} * view.grid.extent;
    const Vec3 velocity = isotropic_direction(u(), u()) * view.grid.inverse_spacing;
    const Site site = next_site(view.majorants, majorants, start, velocity, exponential(random()));
    const Vec3 end = start + site.distance * velocity;
    if (!view.grid.contains(end)) continue;
    const VoxelType type = view.type(view.type_number(view.grid.voxel_at(end)));
    ASSERT_LE(type.mass_per_mm * view.photons.cross_sections_at(type.material, point).total, site.majorant);
    in_box += site.majorant > majorants.outside_box ? 1 : 0;
  }
  EXPECT_GT(in_box, 1000);
}

std::vector<Particle> emitted_by(std::span<const Source> sources, int count) {
  const SourceTables tables(sources, {{1, 1, 1}, {1, 1, 1}, {0.5, 0.5, 0.5}});  // positions are then in mm
  std::vector<Particle> particles;
  for (int i = 0; i < count; ++i) {
    HistoryStream stream{static_cast<std::uint64_t>(i)};
    tables.view().sample(stream.next(5), stream, 5,
                         [&](const Particle& particle) { particles.push_back(particle); });
  }
  return particles;
}

/// Pearson's test at about 4.5 standard deviations. The expectations need not be normalised.
void expect_counts(const std::vector<double>& counts, const std::vector<double>& expected) {
  const double scale =
      std::reduce(counts.begin(), counts.end()) / std::reduce(expected.begin(), expected.end());
  double chi_square = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    chi_square += square(counts[i] - scale * expected[i]) / (scale * expected[i]);
  }
  const auto freedom = static_cast<double>(counts.size() - 1);
  EXPECT_LT(chi_square, freedom + 4.5 * std::sqrt(2 * freedom) + 4);
}

std::size_t bin_of(double value, double low, double high, int bins) {
  EXPECT_NEAR(value, std::midpoint(low, high), 0.5001 * (high - low));
  return static_cast<std::size_t>(std::clamp((value - low) / (high - low) * bins, 0.0, bins - 0.5));
}

TEST(Sources, DivergentBeamIsIsotropicWithinItsRectangle) {
  for (const double distance : {1e6, 1000.0, 30.0}) {
    // Along x, the first side lies along +y.
    const Source source{kPhoton, {{1, 1}, {1}}, Beam{{}, {2, 0, 0}, {100, 40}, distance}};
    std::vector<double> counts(64);
    for (const Particle& particle : emitted_by({&source, 1}, 100'000)) {
      const Vec3d hit = (distance / particle.direction.x) * vector_cast<double>(particle.direction);
      ++counts[bin_of(hit.y, -50, 50, 8) * 8 + bin_of(hit.z, -20, 20, 8)];
    }
    const auto corner = [&](int i, int j) {  // the solid angle between the axis and a grid point
      const double y = 12.5 * (i - 4);
      const double z = 5.0 * (j - 4);
      return std::atan(y * z / (distance * std::hypot(y, z, distance)));
    };
    std::vector<double> expected;
    for (int i = 0; i < 8; ++i) {
      for (int j = 0; j < 8; ++j)
        expected.push_back(corner(i + 1, j + 1) - corner(i, j + 1) - corner(i + 1, j) + corner(i, j));
    }
    expect_counts(counts, expected);
  }
}

TEST(Sources, ParallelBeamFillsItsRectangleWithTheFirstSideTowardsX) {
  const Source source{kElectron, {{1, 1}, {1}}, Beam{{1, 2, 3}, {3, 0, 4}, {10, 2}, {}}};
  std::vector<double> counts(25);
  for (const Particle& particle : emitted_by({&source, 1}, 50'000)) {
    const Vec3d offset = vector_cast<double>(particle.position) - Vec3d{1, 2, 3};
    ASSERT_NEAR(dot(offset, {0.6, 0, 0.8}), 0, 1e-5);
    ++counts[bin_of(dot(offset, {0.8, 0, -0.6}), -5, 5, 5) * 5 + bin_of(offset.y, -1, 1, 5)];
  }
  expect_counts(counts, std::vector<double>(25, 1));
}

TEST(Sources, BoxIsUniformAndIsotropic) {
  const Source source{kPositron, {{1, 1}, {1}}, BoxEmitter{{-1, 0, 2}, {1, 5, 3}}};
  std::vector<double> counts(std::size_t{27} * 16);
  for (const auto& [p, d, energy, weight, kind, from_source] : emitted_by({&source, 1}, 100'000)) {
    const std::size_t place = (bin_of(p.x, -1, 1, 3) * 3 + bin_of(p.y, 0, 5, 3)) * 3 + bin_of(p.z, 2, 3, 3);
    ++counts[(place * 4 + bin_of(d.x, -1, 1, 4)) * 4 + bin_of(std::atan2(d.y, d.z), -kPi, kPi, 4)];
  }
  expect_counts(counts, std::vector<double>(counts.size(), 1));
}

TEST(Sources, ShareHistoriesByWeightAndBinsByProbability) {
  const std::array sources{Source{kPhoton, {{1, 2, 3, 5}, {30, 0, 10}}, PointEmitter{}, 2},
                           Source{kElectron, {{2.5, 2.5}, {7}}, PointEmitter{}, 0.5}};
  std::vector<double> counts(4);
  for (const Particle& particle : emitted_by(sources, 100'000)) {
    ASSERT_EQ(particle.kind == kElectron, particle.energy > 2 && particle.energy < 3);
    ++counts[bin_of(particle.energy, 1, 5, 4)];
  }
  expect_counts(counts, {1.5, 0.5, 0.25, 0.25});
}

}  // namespace
}  // namespace voxgray
