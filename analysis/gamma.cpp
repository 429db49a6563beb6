#include "analysis/gamma.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "analysis/gamma_search.hpp"
#include "core/errors.hpp"
#include "core/parallel.hpp"

namespace voxgray {
namespace {

/// The most evaluated bins that may lie within reach of one point. It allows 3 mm on a 0.125 mm grid in 3D.
constexpr double kMaxSearchedBins = 1e6;

using Coordinates = std::array<std::vector<GammaSearch::Coordinate>, 3>;

void check_search_size(const DoseMap& evaluated, double distance) {
  double bins = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::vector<double>& edges = evaluated.edges.axes[axis];
    const auto size = static_cast<double>(evaluated.edges.size(axis));
    bins *= std::clamp(2 * kGammaCap * distance / (edges.back() - edges.front()) * size, 1.0, size);
  }
  if (bins > kMaxSearchedBins) {
    throw InputError(fmt::format(
        "a distance of {:g} mm puts {:.2g} bins of {} within reach of each point; the limit is {:g}",
        distance, bins, evaluated.name, kMaxSearchedBins));
  }
}

/// Places the reference's points in the evaluated dose. They form a grid, so each axis is done once.
Coordinates locate_points(const DoseMap& reference, const DoseMap& evaluated, const GammaSearch& search) {
  const BinEdges& edges = reference.edges;
  Coordinates all;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (std::size_t i = 0; i < edges.size(axis); ++i)
      all[axis].push_back(search.locate(axis, edges.middle(axis, i)));
    if (!std::ranges::all_of(all[axis], &GammaSearch::Coordinate::outside)) continue;
    const std::vector<double>& other = evaluated.edges.axes[axis];
    throw InputError(fmt::format(
        "the grids do not overlap: along {}, the points of {} lie from {:g} to {:g} mm, and none is within "
        "{}, which spans {:g} to {:g} mm",
        "xyz"[axis], reference.name, edges.middle(axis, 0), edges.middle(axis, edges.size(axis) - 1),
        evaluated.name, other.front(), other.back()));
  }
  return all;
}

/// Fills in the values, and counts the points outside.
void search_points(const DoseMap& reference, const GammaSearch& search, const Coordinates& coordinates,
                   Gamma& result) {
  const GammaSettings& settings = result.settings;
  // In float, so that a dose that was stored as exactly the threshold counts.
  const auto level = static_cast<float>(settings.threshold * result.normalisation);
  const auto& [xs, ys, zs] = coordinates;
  result.values.assign(reference.dose.size(), kGammaLeftOut);
  std::atomic<std::size_t> outside = 0;
  for_each_in_parallel(ys.size() * zs.size(), [&](std::size_t row) {
    GammaSearch::Point point{xs[0], ys[row % ys.size()], zs[row / ys.size()]};
    GammaSearch::Trail trail;
    for (std::size_t x = 0, bin = row * xs.size(); x < xs.size(); ++x, ++bin) {
      const float dose = reference.dose[bin];
      if (dose < level || (settings.local && dose == 0)) continue;
      point[0] = xs[x];
      result.values[bin] = static_cast<float>(search.gamma(point, dose, result.dose_criterion(dose), trail));
      if (std::ranges::any_of(point, &GammaSearch::Coordinate::outside)) ++outside;
    }
  });
  result.outside_points = outside;
}

void count_points(Gamma& result) {
  double sum = 0;
  for (const float value : result.values) {
    if (value == kGammaLeftOut) continue;
    ++result.points;
    result.passed_points += value <= 1 ? 1 : 0;
    sum += value;
  }
  result.mean = sum / static_cast<double>(result.points);
}

}  // namespace

Gamma search_gamma(const DoseMap& reference, const DoseMap& evaluated, const GammaSettings& settings,
                   double normalisation) {
  const GammaSearch search(evaluated, settings);
  Gamma result;
  result.settings = settings;
  result.normalisation = normalisation;
  result.dimensions = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) result.dimensions += evaluated.edges.size(axis) > 1 ? 1 : 0;
  search_points(reference, search, locate_points(reference, evaluated, search), result);
  count_points(result);
  return result;
}

Gamma gamma_index(const DoseMap& reference, const DoseMap& evaluated, const GammaSettings& settings) {
  check_search_size(evaluated, settings.distance);
  const double maximum = std::ranges::max(reference.dose);
  if (maximum == 0) throw InputError(fmt::format("{} has no dose", reference.name));
  check_same_unit(reference, evaluated, std::ranges::max(evaluated.dose) / maximum);

  Gamma result = search_gamma(reference, evaluated, settings, settings.normalisation.value_or(maximum));
  if (result.points == 0) {
    throw InputError(fmt::format("{} has no dose from the threshold of {:g} up; its maximum is {:g}",
                                 reference.name, settings.threshold * result.normalisation, maximum));
  }
  return result;
}

std::vector<GammaConvention> gamma_conventions(const Gamma& gamma, const DoseMap& reference) {
  const GammaSettings& settings = gamma.settings;
  const std::string unit = reference.unit.empty() ? "" : " " + reference.unit;
  return {{"Criteria", fmt::format("{:g} %, {:g} mm; {}", 100 * settings.dose, settings.distance,
                                   settings.local ? "local: of each point's reference dose"
                                                  : "global: of the normalisation dose")},
          {"Normalisation", fmt::format("{:.6g}{}, {}", gamma.normalisation, unit,
                                        settings.normalisation ? "as given" : "the reference's maximum")},
          {"Threshold", fmt::format("{:g} % of the normalisation dose, applied to the reference alone",
                                    100 * settings.threshold)},
          {"Points", fmt::format("the centres of all reference voxels from the threshold up{}",
                                 settings.local ? ", except those without dose" : "")},
          {"Search", fmt::format("{}D, in the evaluated dose, {}; capped at {:g}", gamma.dimensions,
                                 settings.interpolate
                                     ? fmt::format("interpolated linearly, to within {:g} of the minimum",
                                                   kGammaAccuracy)
                                     : "at its voxel centres, without interpolation",
                                 kGammaCap)},
          {"Limit",
           fmt::format("gamma is at most 1 at {:g} % of the points or more", 100 * settings.min_pass_rate)}};
}

}  // namespace voxgray
