#include "setup/sources/scanner/sweeps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"

namespace voxgray {
namespace {

/// A current that changes is taken as constant within so many degrees.
constexpr double kLongestSweep = 5;
/// A helix whose start is not known is the mean of so many, with their starts evenly apart.
constexpr int kHelixStarts = 24;

/// Beyond its ends, a table keeps its last value.
double table_value(const CurrentTable& table, double place) {
  const auto& [places, currents, quote] = table;
  if (places.empty()) return 1;
  if (place <= places.front()) return currents.front();
  if (place >= places.back()) return currents.back();
  const auto above = std::ranges::upper_bound(places, place) - places.begin();
  return std::lerp(currents[above - 1], currents[above],
                   (place - places[above - 1]) / (places[above] - places[above - 1]));
}

/// After its last row, a table of angles goes round to its first. If the tube comes there, that step must be
/// like the others: else the table is likely of half a turn, or in radians.
CurrentTable around_the_circle(const ScannerSource& source) {
  CurrentTable table = source.current_by_angle;
  if (table.places.empty()) return table;
  const double span = table.places.back() - table.places.front();
  if (span > 360) table.quote.fail("angles within one turn");
  double longest_step = 0;
  for (std::size_t i = 1; i < table.places.size(); ++i)
    longest_step = std::max(longest_step, table.places[i] - table.places[i - 1]);
  const double from_first =
      source.start_angle.value_or(0) + std::min(source.arc, 0.0) - table.places.front() + longest_step;
  const bool stays_within =
      from_first - 360 * std::floor(from_first / 360) + std::abs(source.arc) <= span + 2 * longest_step;
  if (!stays_within && 360 - span > 1.5 * longest_step) {
    table.quote.fail(
        fmt::format("angles in degrees that cover the tube's arc, but these are from {:g} to {:g}",
                    table.places.front(), table.places.back()));
  }
  if (span < 360) {
    table.places.push_back(table.places.front() + 360);
    table.currents.push_back(table.currents.front());
  }
  return table;
}

double value_at_angle(const CurrentTable& circle, double angle) {
  if (circle.places.empty()) return 1;
  return table_value(circle, angle - 360 * std::floor((angle - circle.places.front()) / 360));
}

/// A helix runs on beyond its images, by a rotation or so at each end. A table that ends much sooner is
/// likely in other coordinates, such as the couch's.
void check_table_covers(const CurrentTable& table, const ScannerSource& source, const ScanCourse& course) {
  if (table.places.empty()) return;
  const double margin = std::abs(course.feed) + source.collimation.value.value();
  const auto [low, high] = std::minmax({source.isocentre.z, course.last_z});
  if (table.places.front() <= low + margin && table.places.back() >= high - margin) return;
  table.quote.fail(
      fmt::format("values that cover the scan from z = {:g} to {:g} mm, to within {:g} mm, but these are "
                  "from {:g} to {:g}",
                  low, high, margin, table.places.front(), table.places.back()));
}

/// Each lasts as long as its exposure says. They are `pieces` to a rotation.
std::vector<TubeSweep> even_sweeps(const ScannerSource& source, const ScanCourse& course, int pieces,
                                   double start_angle = 0) {
  const bool is_helix = source.path == ScannerSource::Path::kHelical;
  std::vector<TubeSweep> sweeps;
  for (int rotation = 0; rotation < course.rotations; ++rotation) {
    for (int piece = 0; piece < pieces; ++piece) {
      const double from = 1.0 * piece / pieces,
                   to = std::min(1.0 * (piece + 1) / pieces, course.rotations - rotation);
      if (to <= from) break;
      const auto z_at = [&](double part) {
        return source.isocentre.z + course.feed * (rotation + (is_helix ? part : 0));
      };
      sweeps.push_back({{start_angle + from * source.arc, start_angle + to * source.arc},
                        {z_at(from), z_at(to)},
                        to - from});
    }
  }
  return sweeps;
}

}  // namespace

ScanCourse course_of(const ScannerSource& source) {
  if (source.path == ScannerSource::Path::kConeBeam) return {.last_z = source.isocentre.z};
  const double length = source.end_z - source.isocentre.z, collimation = source.collimation.value.value();
  const bool is_helix = source.path == ScannerSource::Path::kHelical;
  const double feed = std::copysign(
      is_helix ? source.pitch.value.value() * collimation : source.step.value_or(collimation), length);
  constexpr double kRounding = 1e-3;  // of a step
  const double rotations = is_helix ? length / feed : std::floor(length / feed + kRounding) + 1;
  if (rotations > ScannerSource::kMostRotations) {
    throw InputError(fmt::format("{}: the scan has {:.0f} rotations; expected at most {:g}", source.where,
                                 rotations, ScannerSource::kMostRotations));
  }
  return {rotations, feed, is_helix ? source.end_z : source.isocentre.z + (rotations - 1) * feed};
}

std::vector<TubeSweep> sweeps_of(const ScannerSource& source) {
  const ScanCourse course = course_of(source);
  check_table_covers(source.current_by_z, source, course);
  const CurrentTable by_angle = around_the_circle(source);
  const bool changes_in_a_rotation =
      !by_angle.places.empty() ||
      (source.path == ScannerSource::Path::kHelical && !source.current_by_z.places.empty());
  const int pieces = changes_in_a_rotation
                         ? std::max(static_cast<int>(std::ceil(std::abs(source.arc) / kLongestSweep)), 1)
                         : 1;
  const int starts = source.start_angle ? 1 : kHelixStarts;

  std::vector<TubeSweep> sweeps;
  for (int start = 0; start < starts; ++start) {
    const double start_angle = source.start_angle.value_or(360.0 * start / starts);
    for (TubeSweep sweep : even_sweeps(source, course, pieces, start_angle)) {
      sweep.exposure *= table_value(source.current_by_z, (sweep.z[0] + sweep.z[1]) / 2) *
                        value_at_angle(by_angle, (sweep.angles[0] + sweep.angles[1]) / 2);
      if (sweep.exposure > 0) sweeps.push_back(sweep);
    }
  }
  if (sweeps.empty())
    throw InputError(fmt::format("{}: the tube's current is zero all through the scan", source.where));
  return sweeps;
}

double mean_along_scan(const CurrentTable& table, const ScannerSource& source) {
  const ScanCourse course = course_of(source);
  check_table_covers(table, source, course);
  double sum = 0;
  for (const TubeSweep& sweep : even_sweeps(source, course, static_cast<int>(360 / kLongestSweep)))
    sum += sweep.exposure * table_value(table, (sweep.z[0] + sweep.z[1]) / 2);
  return sum / course.rotations;
}

}  // namespace voxgray
