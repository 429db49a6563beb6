#include "results/verify/checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/names.hpp"

namespace voxgray {
namespace {

/// How a kind of figure is written.
struct Form {
  double factor;
  std::string_view unit, bound;
  bool is_signed = false, is_lower = false;
};
constexpr Form kDifference{100, "%", "±", true}, kPassRate{100, "%", "≥ ", false, true};
constexpr Form kLength{1, "mm", "≤ "}, kVolume{1e-3, "cm³", "≤ "};

struct Candidate {
  std::string subject;
  Figure figure;
};

std::string value_text(const Figure& figure, const Form& form) {
  // A pass rate is rounded down, so that one under its limit never reads as the limit.
  const double tenths = 10 * form.factor * figure.value;
  const double value = (form.is_lower ? std::floor(tenths + 1e-6) : std::round(tenths)) / 10 + 0.0;
  const std::string number = form.is_signed ? fmt::format("{:+.1f}", value) : fmt::format("{:.1f}", value);
  const double uncertainty = form.factor * figure.uncertainty;
  return uncertainty < 0.05 ? fmt::format("{} {}", number, form.unit)
                            : fmt::format("{} ± {:.1f} {}", number, uncertainty, form.unit);
}

/// Adds a row for the worst candidate, if there is one. What is unresolved is told elsewhere, so a judged
/// figure comes before it.
void add_worst(std::vector<CheckRow>& rows, std::string check, const std::vector<Candidate>& candidates,
               const Form& form) {
  if (candidates.empty()) return;
  const Candidate worst = std::ranges::max(candidates, {}, [&](const Candidate& candidate) {
    const Figure& figure = candidate.figure;
    return std::pair(figure.state == State::kUnresolved ? State::kNotJudged : figure.state,
                     form.is_lower ? -figure.value : std::abs(figure.value));
  });
  const auto limit = [&](double value) {
    return fmt::format("{}{:g} {}", form.bound, form.factor * value, form.unit);
  };
  const Figure& figure = worst.figure;
  rows.push_back({std::move(check), worst.subject, value_text(figure, form), limit(figure.limits.tolerance),
                  limit(figure.limits.action), figure.state});
}

void add_structures(std::vector<CheckRow>& rows, const PlanFigures& figures) {
  std::vector<Candidate> rates, means, levels, organs;
  for (const StructureFigures& structure : figures.structures) {
    if (structure.compared_share == 0) continue;
    if (structure.pass_rate && structure.pass_rate->state != State::kNotJudged)
      rates.push_back({structure.name, *structure.pass_rate});
    if (structure.role == Role::kTarget) {
      means.push_back({structure.name, structure.mean.difference});
      levels.push_back({structure.name, structure.level.difference});
    } else {
      organs.push_back({structure.name + ", mean", structure.mean.difference});
      organs.push_back({structure.name + ", D2", structure.level.difference});
    }
  }
  add_worst(rows, "Gamma in a structure", rates, kPassRate);
  add_worst(rows, "Target's mean dose", means, kDifference);
  add_worst(rows, "Target's D95", levels, kDifference);
  add_worst(rows, "Organ's dose", organs, kDifference);
}

}  // namespace

std::string CheckRow::text() const {
  return fmt::format("{}{}: {}, {} (tolerance {}, action {})", check, subject.empty() ? "" : ", " + subject,
                     value, name_of(kStateWords, state), tolerance, action);
}

std::string beam_subject(const PlanFigures& figures, const BeamFigures& beam) {
  if (beam.together.empty())
    return fmt::format("Beam {}{}", beam.facts.number,
                       beam.facts.name.empty() ? "" : " (" + beam.facts.name + ")");
  std::vector<int> numbers;
  for (const std::size_t index : beam.together) numbers.push_back(figures.beams[index].facts.number);
  return fmt::format("Beams {} together", fmt::join(numbers, ", "));
}

std::vector<CheckRow> check_rows(const PlanFigures& figures) {
  const CheckLimits& limits = figures.limits;
  std::vector<CheckRow> rows;
  std::vector<Candidate> points;
  for (const PointFigures& point : figures.points) {
    if (point.dose.difference.state != State::kNotJudged)
      points.push_back({point.name, point.dose.difference});
  }
  add_worst(rows, "Point's dose", points, kDifference);
  if (!figures.compares_volume) return rows;
  add_worst(
      rows, "Gamma pass rate",
      {{fmt::format("{:g} %, {:g} mm", 100 * limits.gamma_dose, limits.gamma_distance), figures.pass_rate}},
      kPassRate);
  add_structures(rows, figures);
  std::vector<Candidate> beams;
  for (const BeamFigures& beam : figures.beams) {
    if (beam.difference) beams.push_back({beam_subject(figures, beam), *beam.difference});
  }
  add_worst(rows, "Beam's dose", beams, kDifference);
  if (figures.shift) add_worst(rows, "Shift between the doses", {{"", figures.shift->length}}, kLength);
  add_worst(rows, "Largest region",
            {{fmt::format("with gamma over {:g}", RegionFigures::kRegionGamma), figures.region.volume}},
            kVolume);
  if (const auto& shadow = figures.shadow)
    add_worst(rows, "Dose behind a structure", {{shadow->structure, shadow->difference}}, kDifference);
  return rows;
}

}  // namespace voxgray
