#include <cmath>
#include <cstdio>

#include "engine/transport/advance.hpp"
#include "physics/nuclide.hpp"
#include "tests/engine/plain_sink.hpp"
#include "tests/engine/problems.hpp"

namespace voxgray {
namespace {

using enum ParticleKind;

constexpr int kSeeds = 60;

/// Collects, over the seeds, each voxel's result and the variance that was reported for it.
class Spread {
 public:
  void add(std::size_t voxel, double value, double variance) {
    if (voxel >= voxels_.size()) voxels_.resize(voxel + 1);
    voxels_[voxel].sum += value;
    voxels_[voxel].squares += value * value;
    voxels_[voxel].reported += variance;
  }

  /// The observed over the reported standard deviation, pooled over the voxels above a fifth of the maximum.
  [[nodiscard]] double ratio(const char* name) const {
    const double floor = std::ranges::max(voxels_, {}, &Voxel::sum).sum / 5;
    double sum = 0;
    double count = 0;
    for (const Voxel& voxel : voxels_) {
      if (voxel.sum < floor) continue;
      sum += (voxel.squares - square(voxel.sum) / kSeeds) / (kSeeds - 1) / (voxel.reported / kSeeds);
      ++count;
    }
    std::printf("%-22s spread / reported = %.3f over %.0f voxels\n", name, std::sqrt(sum / count), count);
    return std::sqrt(sum / count);
  }

 private:
  struct Voxel {
    double sum = 0, squares = 0, reported = 0;
  };
  std::vector<Voxel> voxels_;
};

struct Case {
  const char* name;
  ParticleKind particle;
  double energy;
  double spacing;
  std::uint64_t histories;
  VarianceReduction reduction = VarianceReduction::kOff;
  const char* nuclide = nullptr;  // in place of the beam, in two layers of voxels

  /// 400 columns of voxels, each good for 9 %, put the ratio's standard error near 0.005.
  [[nodiscard]] Problem problem() const {
    Problem problem = beam_on_water(particle, energy, {24, 24, 12}, spacing, 20 * spacing);
    if (nuclide != nullptr) {
      const BoxEmitter box{spacing * Vec3d{-10, -10, 5}, spacing * Vec3d{10, 10, 7}};
      problem.sources = {{particle, {}, box, 1, *find_nuclide(nuclide)}};
    }
    return problem;
  }
};

constexpr Case kCases[] = {
    {"photons, 2 mm", kPhoton, 2, 2, 60'000},
    {"photons, 25 mm", kPhoton, 2, 25, 10'000},
    {"electrons, 2 mm", kElectron, 4, 2, 3000},
    {"electrons, 25 mm", kElectron, 10, 25, 2000},
    {"positrons, 2 mm", kPositron, 4, 2, 3000},
    {"positrons, 25 mm", kPositron, 10, 25, 2000},
    {"split photons, 2 mm", kPhoton, 2, 2, 15'000, VarianceReduction::kAuto},
    {"split photons, 25 mm", kPhoton, 2, 25, 3000, VarianceReduction::kAuto},
    {"track length, 2 mm", kPhoton, 0.06, 2, 15'000, VarianceReduction::kAuto},
    {"track length, 25 mm", kPhoton, 0.06, 25, 5000, VarianceReduction::kAuto},
    {"kerma at sites, 2 mm", kPhoton, 0.09, 2, 30'000, VarianceReduction::kAuto},
    {"F-18, 10 mm", kPositron, 0, 10, 30'000, VarianceReduction::kAuto, "F-18"},
};

using Uncertainty = OnBackend;

TEST_P(Uncertainty, MatchesTheSpreadOverSeeds) {
  for (const Case& test : kCases) {
    const Problem problem = test.problem();
    Model model(problem, resolve_settings(problem, test.reduction));
    Spread spread;
    for (int seed = 1; seed <= kSeeds; ++seed) {
      model.set_seed(seed);
      const DoseTally tally = tally_of(*backend(model), {{0, histories(test.histories)}});
      for (std::size_t i = 0; i < tally.voxels.size(); ++i) {
        const double sum = tally.voxels[i].sum.value();
        spread.add(i, sum, square(sum * relative_uncertainty(tally.voxels[i], tally.histories)));
      }
    }
    EXPECT_NEAR(spread.ratio(test.name), 1, 0.03) << test.name;
  }
}

TEST_P(Uncertainty, OfAStructureMatchesTheSpreadOverSeeds) {
  // Columns through water and bone, along the tracks, where independent voxels would understate it most.
  Problem problem = beam_on_water(kElectron, 4, {20, 20, 8}, 2, 40);
  add_slab(problem, "bone", 2, 4);
  for (std::uint32_t column = 0; column < 400; ++column) {
    edit(problem.structures)
        .push_back({"", {column, column + 400, column + 800, column + 1200}, {0.3f, 1, 1, 0.6f}});
  }
  Model model(problem, resolve_settings(problem, VarianceReduction::kOff));
  const BorderedGrid grid = model.view().grid;
  Spread spread;
  for (int seed = 1; seed <= kSeeds; ++seed) {
    model.set_seed(seed);
    const DoseTally tally = tally_of(*backend(model), {{0, histories(3000)}});
    for (std::size_t s = 0; s < problem.structures->size(); ++s) {
      double dose = 0;
      for (std::size_t i = 0; i < 4; ++i) {
        const std::uint32_t index = (*problem.structures)[s].voxels[i];
        const std::uint32_t voxel = grid.voxel_at(vector_cast<float>(problem.phantom->grid.cell(index)));
        dose += (*problem.structures)[s].fractions[i] * tally.voxels[voxel].sum.value() /
                problem.phantom->mass(index);
      }
      spread.add(
          s, dose,
          square(dose * relative_uncertainty(model.layout().structure_sums(tally, s), tally.histories)));
    }
  }
  EXPECT_NEAR(spread.ratio("structures"), 1, 0.03);
}

VOXGRAY_ON_BOTH_BACKENDS(Uncertainty);

/// The shortcut that the history buffers exist to avoid. It is tested in its mildest form: a deposit here is
/// already a whole passage through a voxel.
TEST(SquaringEachDeposit, WouldUnderstateTheUncertainty) {
  for (const Case& test : {kCases[1], kCases[3], kCases[5]}) {
    const Problem problem = test.problem();
    Model model(problem, resolve_settings(problem, test.reduction));
    Spread spread;
    for (int seed = 1; seed <= kSeeds; ++seed) {
      model.set_seed(seed);
      const TransportView view = model.view();
      PlainSink sink(view);
      for (std::uint64_t number = 0; number < test.histories / 2; ++number) run_history(view, number, sink);
      for (std::size_t i = 0; i < sink.sums.size(); ++i) spread.add(i, sink.sums[i], sink.squares[i]);
    }
    EXPECT_GT(spread.ratio(test.name), 1.03) << test.name;
  }
}

}  // namespace
}  // namespace voxgray
