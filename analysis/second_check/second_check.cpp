#include "analysis/second_check/second_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/second_check/beam_figures.hpp"
#include "analysis/second_check/beam_fit.hpp"
#include "analysis/second_check/structure_figures.hpp"
#include "core/assert.hpp"
#include "core/large_arrays.hpp"

namespace voxgray {
namespace {

/// Shares of the high-dose volume that may go unchecked: without a word, and without losing the pass. Both
/// are judgements.
constexpr double kNegligibleShare = 0.005, kMaxUncheckedShare = 0.05;

/// Each beam's share of our dose in the blocks above half the maximum.
void find_shares(std::span<const DoseBlock> blocks, std::span<const std::vector<BeamInBlock>> doses,
                 PlanFigures& figures) {
  const double level = std::ranges::max(blocks, {}, &DoseBlock::planned).planned / 2;
  double total = 0;
  for (std::size_t beam = 0; beam < doses.size(); ++beam) {
    double& sum = figures.beams[beam].share;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      if (blocks[i].planned > level)
        sum += doses[beam][i].dose * static_cast<double>(blocks[i].voxels.size());
    }
    total += sum;
  }
  for (BeamFigures& beam : figures.beams) beam.share = total > 0 ? beam.share / total : 0;
}

/// `unplanned` is our dose in the scene's voxels of that name.
void check_coverage(const Scene& scene, const std::vector<float>& unplanned, PlanFigures& figures) {
  const auto report = [&](double volume, std::string_view what) {
    const double share = volume / (volume + scene.high_volume);
    if (share < kNegligibleShare) return;
    figures.findings.push_back(
        {"Coverage",
         fmt::format("{:.3g} cm³ with over half the maximum dose were not compared, as {}.", volume / 1000,
                     what),
         share > kMaxUncheckedShare ? State::kInconclusive : State::kUnresolved});
  };
  const auto high = std::ranges::count_if(unplanned, [&](float dose) { return dose > scene.maximum / 2; });
  report(static_cast<double>(high) * scene.grid.voxel_volume(), "the planning system gives no dose there");
  report(scene.volume_beyond, "they lie beyond the recalculated volume");
}

/// With noise above the dose criterion, smoothing leaves too much for gamma to pass or to fail.
void check_noise(PlanFigures& figures) {
  const CheckLimits& limits = figures.limits;
  double excess = 0;  // of the noise, over what would do
  if (figures.noise > limits.gamma_dose) {
    excess = figures.noise / limits.wanted_uncertainty();
    figures.pass_rate.state = figures.region.volume.state = State::kInconclusive;
    for (StructureFigures& structure : figures.structures) {
      if (structure.pass_rate) structure.pass_rate->state = State::kNotJudged;
    }
  }
  const auto count = [&](const Figure& figure) {
    if (figure.state == State::kInconclusive)
      excess = std::max(excess, 3 * figure.uncertainty / figure.limits.tolerance);
  };
  for (const StructureFigures& structure : figures.structures) {
    count(structure.mean.difference);
    count(structure.level.difference);
  }
  for (const BeamFigures& beam : figures.beams) {
    if (beam.difference && !beam.fitted) count(*beam.difference);
  }
  if (excess > 0) figures.history_factor = std::max(2.0, excess * excess);
}

CheckedDoses doses_to_show(const Scene& scene, const OurDose& ours) {
  CheckedDoses doses;
  doses.grid = scene.grid;
  doses.density = scene.density;
  doses.planned = large_vector<float>(scene.planned.size());
  doses.ours = large_vector<float>(scene.planned.size());
  for_each_stretch_in_parallel(scene.planned.size(), [&](std::size_t first, std::size_t end) {
    for (std::size_t voxel = first; voxel < end; ++voxel) {
      const bool compared = scene.compared[voxel] != 0;
      const float smooth = std::max(0.0F, scene.smooth_planned[voxel] + ours.smooth_difference[voxel]);
      doses.planned[voxel] = compared ? scene.smooth_planned[voxel] : CheckedDoses::kNotCompared;
      doses.ours[voxel] = compared ? smooth : CheckedDoses::kNotCompared;
    }
  });
  return doses;
}

}  // namespace

struct SecondCheck::Parts {
  Parts(const DoseMap& planned, const Phantom& phantom, std::span<const Structure> structures,
        std::span<const StructureFacts> facts, const CheckLimits& given_limits)
      : limits(given_limits),
        scene(planned, phantom, structures, facts),
        blocks(make_blocks(scene)),
        shadows(scene, phantom, structures, facts),
        dose(large_vector<float>(scene.planned.size())),
        sigma(large_vector<float>(scene.planned.size())),
        unplanned(scene.unplanned.size()) {}

  /// Returns the added dose and its standard uncertainty on the scene's box.
  std::pair<std::vector<float>, std::vector<float>> add(std::span<const float> added,
                                                        std::span<const float> uncertainty) {
    VOXGRAY_ASSERT(added.size() == scene.whole.voxel_count() && uncertainty.size() == added.size());
    std::vector<float> cropped = scene.crop(added);
    std::vector<float> own_sigma = scene.crop(uncertainty);
    for_each_stretch_in_parallel(cropped.size(), [&](std::size_t first, std::size_t end) {
      for (std::size_t voxel = first; voxel < end; ++voxel) {
        own_sigma[voxel] *= cropped[voxel];
        dose[voxel] += cropped[voxel];
        sigma[voxel] = std::sqrt(sigma[voxel] * sigma[voxel] + own_sigma[voxel] * own_sigma[voxel]);
      }
    });
    for (std::size_t i = 0; i < scene.unplanned.size(); ++i) unplanned[i] += added[scene.unplanned[i]];
    return {std::move(cropped), std::move(own_sigma)};
  }

  CheckLimits limits;
  Scene scene;
  std::vector<DoseBlock> blocks;
  Shadows shadows;

  std::vector<float> dose, sigma;  // of the beams so far, on the scene's box
  std::vector<float> unplanned;    // their dose in the scene's voxels of that name
  std::vector<BeamFigures> beams;
  std::vector<std::vector<BeamInBlock>> in_blocks;
};

SecondCheck::SecondCheck(const DoseMap& planned, const Phantom& phantom,
                         std::span<const Structure> structures, std::span<const StructureFacts> facts,
                         const CheckLimits& limits) {
  VOXGRAY_ASSERT(facts.size() == structures.size());
  parts_ = std::make_unique<Parts>(planned, phantom, structures, facts, limits);
}

SecondCheck::~SecondCheck() = default;

void SecondCheck::add_beam(BeamFacts beam, std::span<const float> dose, std::span<const float> uncertainty,
                           const DoseMap* planned) {
  Parts& parts = *parts_;
  const Scene& scene = parts.scene;
  const auto [cropped, sigma] = parts.add(dose, uncertainty);
  parts.in_blocks.push_back(beam_in_blocks(scene, parts.blocks, beam, cropped, sigma));
  parts.beams.push_back(beam_figures(scene, std::move(beam), cropped, sigma, planned, parts.limits.beam));
}

void SecondCheck::add_dose(std::span<const float> dose, std::span<const float> uncertainty) {
  parts_->add(dose, uncertainty);
}

PlanCheck SecondCheck::judge(std::vector<Finding> findings) const {
  const Parts& parts = *parts_;
  const Scene& scene = parts.scene;
  const OurDose ours(scene, parts.dose, parts.sigma, parts.limits.gamma_distance);
  PlanCheck check{{}, doses_to_show(scene, ours)};
  PlanFigures& figures = check.figures;
  figures.limits = parts.limits;
  figures.maximum = scene.maximum;
  figures.spacing = scene.grid.spacing;
  figures.beams = parts.beams;
  figures.findings = std::move(findings);

  check.doses.gamma = judge_gamma(scene, ours, parts.shadows, figures);
  judge_structures(scene, ours, check);
  if (!parts.beams.empty()) {
    find_shares(parts.blocks, parts.in_blocks, figures);
    fit_beams(parts.blocks, parts.in_blocks, parts.shadows, figures);
  }
  check_coverage(scene, parts.unplanned, figures);
  check_noise(figures);
  return check;
}

}  // namespace voxgray
