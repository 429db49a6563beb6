#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "engine/sources/voxel_emitter.hpp"
#include "geometry/overlap.hpp"
#include "io/activity/input_activity.hpp"
#include "io/input_sections.hpp"

namespace voxgray {
namespace {

constexpr double kNegligibleShare = 1e-6;  // of a share of the activity
constexpr double kMaxUnshared = 0.01;      // of a time point, beyond another's field of view
constexpr double kNotableInAir = 0.01;
constexpr double kNotableExtrapolated = 0.2;

double sum_of(const VoxelEmitter& image) {
  return std::accumulate(image.weights.begin(), image.weights.end(), 0.0);
}

/// A voxel that one scan does not cover would seem to be empty then.
void check_covered(const VoxelEmitter& image, const ActivityImageRecipe& recipe, const Grid& other,
                   const ActivityImageRecipe& other_recipe, std::vector<std::string>& warnings) {
  const double beyond = 1 - weight_inside(image, other) / sum_of(image);
  if (beyond <= kNegligibleShare) return;
  const std::string text = fmt::format("{}: {:.3g} % of the activity of {} lies beyond {}", recipe.where,
                                       100 * beyond, recipe.path.string(), other_recipe.path.string());
  if (beyond > kMaxUnshared)
    throw InputError(text + "; expected registered time points with one field of view");
  warnings.push_back(text + ", and is not integrated in full");
}

/// The decays in each voxel of the first image's grid.
VoxelEmitter integrate_time_points(ActivityRecipe& recipe, const Nuclide& nuclide, Input& input) {
  std::vector<VoxelEmitter> points;
  std::vector<double> times;
  for (ActivityImageRecipe& image : recipe.images) {
    times.push_back(*image.time);
    VoxelEmitter& point = points.emplace_back(read_activity_image(image, recipe, nuclide, input));
    const VoxelEmitter& first = points.front();
    if (point.grid == first.grid) continue;
    check_covered(point, image, first.grid, recipe.images.front(), input.warnings);
    check_covered(first, recipe.images.front(), point.grid, image, input.warnings);
    point = {first.grid, Overlap(point.grid, first.grid).moved(point.weights)};
  }
  CurveRule rule{decay_rate(nuclide.half_life), std::nullopt, recipe.integration->uptake};
  if (recipe.integration->half_life) rule.tail_rate = decay_rate(*recipe.integration->half_life);
  VoxelEmitter& result = points.front();
  std::vector<double> activities(points.size());
  for (std::size_t voxel = 0; voxel < result.weights.size(); ++voxel) {
    for (std::size_t i = 0; i < points.size(); ++i) activities[i] = points[i].weights[voxel];
    const CurveIntegral integral = integrate_curve(times, activities, rule);
    result.weights[voxel] = static_cast<float>(integral.total());
    recipe.summary.before_first += integral.before;
    recipe.summary.after_last += integral.after;
  }
  return std::move(result);
}

VoxelEmitter read_emitter(ActivityRecipe& recipe, const Nuclide& nuclide, Input& input) {
  if (recipe.images.size() > 1) return integrate_time_points(recipe, nuclide, input);
  VoxelEmitter emitter = read_activity_image(recipe.images.front(), recipe, nuclide, input);
  if (const auto& integration = recipe.integration) {
    const double rate = decay_rate(*integration->half_life);
    const double decays = std::exp(rate * recipe.images.front().time.value_or(0)) *
                          decays_per_becquerel(rate, integration->duration);
    for (float& weight : emitter.weights) weight = static_cast<float>(weight * decays);
  }
  return emitter;
}

double weight_in_air(const VoxelEmitter& emitter, const Phantom& phantom) {
  const Grid& grid = phantom.grid;
  const Overlap overlap(emitter.grid, grid);
  std::vector<double> sums(static_cast<std::size_t>(grid.size.z));
  for_each_in_parallel(sums.size(), [&](std::size_t slice) {
    double sum = 0;
    for (Index3 cell{0, 0, static_cast<int>(slice)}; cell.y < grid.size.y; ++cell.y) {
      for (cell.x = 0; cell.x < grid.size.x; ++cell.x) {
        if (phantom.density(grid.index(cell)) <= kMaxGasDensity)
          sum += overlap.amount_in(emitter.weights, cell);
      }
    }
    sums[slice] = sum;
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

std::string box_text(const Grid& grid) {
  const Vec3d low = grid.min_corner();
  const Vec3d high = grid.max_corner();
  return fmt::format("({:g}, {:g}, {:g}) to ({:g}, {:g}, {:g}) mm", low.x, low.y, low.z, high.x, high.y,
                     high.z);
}

void warn_of_shares(const ActivityRecipe& recipe, Input& input) {
  const ActivitySummary& summary = recipe.summary;
  const auto warn = [&](const std::string& text) { input.warnings.push_back(recipe.where + ": " + text); };
  if (summary.outside() > 0) {
    warn(
        fmt::format("{:.3g} % of the activity{} lies outside the phantom; it is left out, and so is the dose "
                    "that its photons would bring in",
                    100 * summary.outside() / summary.total,
                    input.unit == DoseUnit::kPerHistory
                        ? ""
                        : fmt::format(" ({} of {})", amount_text(summary.outside(), input.unit),
                                      amount_text(summary.total, input.unit))));
  }
  if (summary.in_air > kNotableInAir * summary.inside) {
    warn(
        fmt::format("{:.3g} % of the activity in the phantom lies in air, where the dose is huge and means "
                    "little; is the image blurred over the skin, or not registered to the CT?",
                    100 * summary.in_air / summary.inside));
  }
  if (const double share = (summary.before_first + summary.after_last) / summary.total;
      share > kNotableExtrapolated)
    warn(fmt::format("{:.3g} % of the decays are extrapolated beyond the time points", 100 * share));
}

void finish_source(ActivityRecipe& recipe, Input& input) {
  Source& source = input.problem.sources[recipe.source];
  const Phantom& phantom = input.problem.phantom;
  VoxelEmitter emitter = read_emitter(recipe, *source.nuclide, input);
  ActivitySummary& summary = recipe.summary;
  summary.total = sum_of(emitter);
  if (!(summary.total <= kStrengthRange.max)) {
    throw InputError(fmt::format("{}: the source comes to {:g} decays; expected at most {:g}", recipe.where,
                                 summary.total, kStrengthRange.max));
  }
  summary.inside = weight_inside(emitter, phantom.grid);
  if (summary.inside == 0) {
    throw InputError(
        fmt::format("{}: none of the activity lies in the phantom, which reaches from {}; the "
                    "image reaches from {}",
                    recipe.where, box_text(phantom.grid), box_text(emitter.grid)));
  }
  if (summary.outside() < kNegligibleShare * summary.total) summary.inside = summary.total;
  summary.in_air = weight_in_air(emitter, phantom);
  warn_of_shares(recipe, input);
  if (input.unit != DoseUnit::kPerHistory) source.weight = summary.inside;
  source.shape = std::move(emitter);
}

/// Adds the source's decays in each structure. `whole` is the part of the image that its weight stands for.
void add_to_structures(const VoxelEmitter& image, double whole, const Source& source, Input& input) {
  const Grid& grid = input.problem.phantom.grid;
  const Overlap overlap(image.grid, grid);
  for_each_in_parallel(input.contents.size(), [&](std::size_t index) {
    const Structure& structure = input.problem.structures[index];
    double sum = 0;
    for (std::size_t i = 0; i < structure.voxels.size(); ++i)
      sum += structure.fractions[i] * overlap.amount_in(image.weights, grid.cell(structure.voxels[i]));
    std::optional<double>& activity = input.contents[index].activity;
    activity = activity.value_or(0) + sum / whole * source.weight;
  });
}

void fill_contents(Input& input, double total_weight) {
  const Problem& problem = input.problem;
  for (const Structure& structure : problem.structures) {
    double& mass = input.contents.emplace_back().mass;
    for (std::size_t i = 0; i < structure.voxels.size(); ++i)
      mass += 1000 * structure.fractions[i] * problem.phantom.mass(structure.voxels[i]);
  }
  for (const ActivityRecipe& recipe : input.activities) {
    const Source& source = problem.sources[recipe.source];
    add_to_structures(std::get<VoxelEmitter>(source.shape), recipe.summary.inside, source, input);
  }
  for (const Source& source : problem.sources) {
    if (!source.nuclide) continue;
    if (const auto* box = std::get_if<BoxEmitter>(&source.shape))
      add_to_structures({{{1, 1, 1}, box->max - box->min, 0.5 * (box->min + box->max)}, {1}}, 1, source,
                        input);
    if (const auto* point = std::get_if<PointEmitter>(&source.shape))
      add_to_structures({{{1, 1, 1}, {}, point->position}, {1}}, 1, source, input);
  }
  for (StructureContent& content : input.contents) {
    if (content.activity && input.unit == DoseUnit::kPerHistory) *content.activity /= total_weight;
  }
}

}  // namespace

std::string amount_text(double amount, DoseUnit unit) {
  if (unit == DoseUnit::kGrayPerSecond) return fmt::format("{:.5g} MBq", amount / 1e6);
  return fmt::format("{:.5g}{}", amount, unit == DoseUnit::kGray ? " decays" : "");
}

void finish_sources(Input& input) {
  for (ActivityRecipe& recipe : input.activities) finish_source(recipe, input);
  double total = 0;
  for (const Source& source : input.problem.sources) total += source.weight;
  if (input.unit != DoseUnit::kPerHistory) input.source_particles = total;
  fill_contents(input, total);
}

}  // namespace voxgray
