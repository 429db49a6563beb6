#include "analysis/gamma.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "analysis/gamma_search.hpp"
#include "analysis/statistics.hpp"
#include "core/errors.hpp"
#include "core/parallel.hpp"

namespace voxgray {
namespace {

/// Evaluated bins within reach of one point: 3 mm on a 0.125 mm grid in 3D.
constexpr double kMaxSearchedBins = 1e6;
/// A maximum with a larger relative uncertainty may be a spike of noise.
constexpr double kNoisyMaximum = 0.05;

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

Coordinates locate_points(const DoseMap& reference, const DoseMap& evaluated, const GammaSearch& search) {
  Coordinates all;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::vector<double>& edges = reference.edges.axes[axis];
    for (std::size_t i = 1; i < edges.size(); ++i)
      all[axis].push_back(search.locate(axis, (edges[i - 1] + edges[i]) / 2));
    if (!std::ranges::all_of(all[axis], &GammaSearch::Coordinate::outside)) continue;
    const std::vector<double>& other = evaluated.edges.axes[axis];
    throw InputError(fmt::format(
        "the grids do not overlap: along {}, the points of {} lie from {:g} to {:g} mm, and none is within "
        "{}, "
        "which spans {:g} to {:g} mm",
        "xyz"[axis], reference.name, (edges[0] + edges[1]) / 2, (edges.rbegin()[0] + edges.rbegin()[1]) / 2,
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
    for (std::size_t x = 0, bin = row * xs.size(); x < xs.size(); ++x, ++bin) {
      const float dose = reference.dose[bin];
      if (dose < level || (settings.local && dose == 0)) continue;
      point[0] = xs[x];
      const double criterion = settings.dose * (settings.local ? dose : result.normalisation);
      result.values[bin] = static_cast<float>(search.gamma(point, dose, criterion));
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

/// The median uncertainty of a dose above half the normalisation, as a part of the criterion.
double relative_noise(const DoseMap& map, const Gamma& result) {
  std::vector<double> noise;
  for (std::size_t bin = 0; bin < map.sigma.size(); ++bin) {
    if (map.dose[bin] < result.normalisation / 2) continue;
    noise.push_back(map.sigma[bin] / (result.settings.local ? map.dose[bin] : result.normalisation));
  }
  return median(std::move(noise)) / result.settings.dose;
}

void add_gamma_notes(const DoseMap& reference, const DoseMap& evaluated, std::size_t hottest, Gamma& result) {
  if (result.outside_points > 0) {
    result.notes.push_back(
        fmt::format("{} points lie outside {}, and fail unless they agree with its border; to test only the "
                    "smaller grid, "
                    "give it as the reference",
                    result.outside_points, evaluated.name));
  }
  const double uncertainty = reference.sigma_at(hottest) / reference.dose[hottest];
  if (!result.settings.normalisation && uncertainty > kNoisyMaximum) {
    result.notes.push_back(fmt::format(
        "the reference's maximum is uncertain by {:.0f} % and may be noise; consider --normalisation",
        100 * uncertainty));
  }
  // Noise gives the search more doses to match (Low and Dempsey 2003).
  if (const double noise = relative_noise(evaluated, result); noise > 0.5) {
    result.notes.push_back(
        fmt::format("the noise of {} is {:.2g} times the dose criterion, which raises the pass rate",
                    evaluated.name, noise));
  }
}

}  // namespace

Gamma gamma_index(const DoseMap& reference, const DoseMap& evaluated, const GammaSettings& settings) {
  check_search_size(evaluated, settings.distance);
  const GammaSearch search(evaluated, settings);
  const Coordinates coordinates = locate_points(reference, evaluated, search);
  const auto hottest = std::ranges::max_element(reference.dose);
  if (*hottest == 0) throw InputError(fmt::format("{} has no dose", reference.name));
  check_same_unit(reference, evaluated,
                  *std::ranges::max_element(evaluated.dose) / static_cast<double>(*hottest));

  Gamma result;
  result.settings = settings;
  result.normalisation = settings.normalisation.value_or(*hottest);
  result.dimensions = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) result.dimensions += evaluated.edges.size(axis) > 1 ? 1 : 0;
  search_points(reference, search, coordinates, result);
  count_points(result);
  if (result.points == 0) {
    throw InputError(fmt::format("{} has no dose from the threshold of {:g} up; its maximum is {:g}",
                                 reference.name, settings.threshold * result.normalisation, *hottest));
  }
  add_gamma_notes(reference, evaluated, static_cast<std::size_t>(hottest - reference.dose.begin()), result);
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
