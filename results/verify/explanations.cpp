#include "results/verify/explanations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "analysis/second_check/structure_figures.hpp"
#include "results/verify/checks.hpp"

namespace voxgray {
namespace {

using Sentences = std::vector<std::string>;

// These choose the words, and never the verdict. They are judgements.
constexpr double kOtherShape = 0.015, kOtherPlan = 0.04;  // what the fit leaves, as a part of the maximum
constexpr double kMostlyLeft = 0.8;                       // and as a part of what was there before
constexpr double kLargestLeafError = 5;                   // mm
constexpr std::size_t kMostNamed = 6;

bool is_beyond(const Figure& figure) {
  return figure.state >= State::kBeyondTolerance;
}

/// "4.8 % higher".
std::string higher_or_lower(double difference) {
  return fmt::format("{:.1f} % {}", 100 * std::abs(difference), difference > 0 ? "higher" : "lower");
}

/// "a, b, c and 4 more".
std::string listed(const Sentences& names) {
  if (names.size() <= kMostNamed) return fmt::to_string(fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(names.begin(), names.begin() + kMostNamed, ", "),
                     names.size() - kMostNamed);
}

/// A beam, or the first of those that are judged together.
bool leads_its_group(const PlanFigures& figures, const BeamFigures& beam) {
  return beam.together.empty() || &figures.beams[beam.together.front()] == &beam;
}

/// A sliding window's dose is in proportion to its gap. Returns by how many mm our gap would be too wide.
std::optional<double> gap_error(const BeamFigures& beam, double difference) {
  if (!beam.facts.mean_leaf_gap || difference <= -1) return std::nullopt;
  const double error = *beam.facts.mean_leaf_gap * difference / (1 + difference);
  return std::abs(error) <= kLargestLeafError ? std::optional(error) : std::nullopt;
}

std::string beam_cause(const PlanFigures& figures, const BeamFigures& beam) {
  const double difference = beam.difference->value;
  std::string text = fmt::format("{}: the recalculated dose is {} than planned.", beam_subject(figures, beam),
                                 higher_or_lower(difference));
  if (beam.together.empty() && difference > -1) {
    text += fmt::format(" The planned dose matches {:.1f} MU, and the plan has {:.1f} MU.",
                        beam.facts.monitor_units / (1 + difference), beam.facts.monitor_units);
  }
  const std::optional<double> gap = gap_error(beam, difference);
  if (!gap) return text + " Check the monitor units.";
  return text +
         fmt::format(
             " A leaf bank roughly {:.1f} mm too far {} would do the same, as the moving leaves have a mean "
             "gap of {:.0f} mm. Check the monitor units and the leaf positions.",
             std::abs(*gap), *gap > 0 ? "open" : "closed", *beam.facts.mean_leaf_gap);
}

/// If there are several beams, and all that matter are off by about as much.
std::optional<std::string> common_cause(const PlanFigures& figures) {
  double planned = 0;  // for our dose of 1
  for (const BeamFigures& beam : figures.beams) {
    if (!beam.difference || beam.difference->value <= -1) return std::nullopt;
    planned += beam.share / (1 + beam.difference->value);
  }
  if (planned == 0) return std::nullopt;
  const double ratio = 1 / planned, common = ratio - 1;
  const double times = std::max(ratio, planned), whole = std::round(times);
  const auto agrees = [&](const BeamFigures& beam) {
    const Figure& figure = *beam.difference;
    return std::abs(figure.value - common) <= std::max(std::abs(common) / 3, 2 * figure.uncertainty);
  };
  if (std::abs(common) <= figures.limits.target_mean.tolerance || !std::ranges::all_of(figures.beams, agrees))
    return std::nullopt;
  if (whole >= 2 && std::abs(times / whole - 1) < 0.04) {
    return fmt::format(
        "The recalculated dose is about {:.0f} times {} than planned, in every beam. Check the "
        "number of fractions that the dose was exported for.",
        whole, ratio > 1 ? "higher" : "lower");
  }
  if (figures.beams.size() == 1) return beam_cause(figures, figures.beams.front());

  std::string text = fmt::format(
      "The recalculated dose is {} than planned, in all beams alike. Check the monitor units, the plan's "
      "normalisation and the model's calibration.",
      higher_or_lower(common));
  double gap = 0;
  for (const BeamFigures& beam : figures.beams) {
    const std::optional<double> error = gap_error(beam, beam.difference->value);
    if (!error) return text;
    gap += beam.share * *error;
  }
  return text +
         fmt::format(
             " The leaves move, so a leaf bank roughly {:.1f} mm too far {} would do the same: check the "
             "leaf positions and the model's leaf offset.",
             std::abs(gap), gap > 0 ? "open" : "closed");
}

void add_beam_causes(const PlanFigures& figures, Sentences& causes) {
  if (const auto common = common_cause(figures)) {
    causes.push_back(*common);
    return;
  }
  std::size_t count = 0;
  for (const BeamFigures& beam : figures.beams) {
    if (!beam.difference || !is_beyond(*beam.difference) || !leads_its_group(figures, beam)) continue;
    if (++count <= kMostNamed) causes.push_back(beam_cause(figures, beam));
  }
  if (count > kMostNamed)
    causes.push_back(fmt::format("{} more beams are beyond tolerance.", count - kMostNamed));
}

/// "2.9 mm left, 0.4 mm posterior".
std::string shift_text(Vec3d shift) {
  static constexpr std::array<std::string_view, 6> kSides{"right",     "left",     "anterior",
                                                          "posterior", "inferior", "superior"};
  Sentences parts;
  for (int axis = 0; axis < 3; ++axis) {
    if (std::abs(shift[axis]) < norm(shift) / 5) continue;
    const std::size_t side = 2 * static_cast<std::size_t>(axis) + (shift[axis] > 0 ? 1 : 0);
    parts.push_back(fmt::format("{:.1f} mm {}", std::abs(shift[axis]), kSides[side]));
  }
  return listed(parts);
}

std::string shadow_cause(const ShadowFigures& shadow) {
  return fmt::format(
      "Behind “{}”, the recalculated dose is {} than planned by up to {:.1f} % of the maximum. That fits a "
      "density "
      "there of roughly {:.1f} g/cm³ in the planning system, against {:.2f} g/cm³ here. {}",
      shadow.structure, shadow.difference.value > 0 ? "higher" : "lower",
      100 * std::abs(shadow.difference.value), std::max(0.0, shadow.our_density + shadow.density_change),
      shadow.our_density,
      shadow.overridden ? "Check that the planning system has the density override that was applied here."
                        : "Check for a density override that the export lacks.");
}

/// Where a region lies is no proof of its cause, so the structure's density is only put up for a check.
std::string region_advice(const std::optional<RegionPlace>& place) {
  if (!place) return "Check the density overrides, bolus, couch and apertures of the beams that reach it.";
  return fmt::format(
      "The region {} “{}”, whose mean density here is {:.2f} g/cm³, {} an override. Check whether the "
      "planning "
      "system has {} there. If it has{}, check the other overrides, bolus, couch and apertures of the beams "
      "that reach the region.",
      place->inside_share > 0.5 ? "lies mostly in" : "overlaps or lies beside", place->structure,
      place->our_density, place->overridden ? "by" : "without",
      place->overridden ? "the same override" : "a density override", place->overridden ? "" : " none");
}

std::string region_cause(const RegionFigures& region) {
  std::string_view tissue;
  if (region.density < 0.6) tissue = " Its density is that of lung, where dose algorithms differ most.";
  if (region.density > 1.2)
    tissue = " Its density is that of bone, where dose to water and to medium differ.";
  return fmt::format(
      "In {:.1f} cm³ around ({:.0f}, {:.0f}, {:.0f}) mm, the recalculated dose is {} than planned by {:.1f} "
      "% of the maximum.{} {}",
      region.volume.value / 1000, region.position.x, region.position.y, region.position.z,
      region.difference > 0 ? "higher" : "lower", 100 * std::abs(region.difference), tissue,
      region_advice(region.place));
}

std::string shape_cause(const FitQuality& fit, std::string_view advice) {
  return fmt::format(
      "The two doses have different shapes. With the best MU for each beam and the best shift, they still "
      "differ by {:.1f} % of the maximum (rms). {}",
      100 * fit.after, advice);
}

std::string unexplained(const PlanFigures& figures) {
  const auto agrees = [](const BeamFigures& beam) {
    return beam.difference && beam.difference->state == State::kWithin;
  };
  if (std::ranges::all_of(figures.beams, agrees)) {
    return "Each beam agrees over its whole field, so the doses differ in how they are spread, as when the "
           "penumbra of a small field or the treatment of lung or bone differs. See the pictures and "
           "profiles.";
  }
  return "The figures show no single cause. See the pictures and profiles.";
}

void add_dose_causes(const PlanFigures& figures, Sentences& causes) {
  const bool shifted = figures.shift && is_beyond(figures.shift->length);
  const auto& fit = figures.fit;
  if (fit && fit->after > kOtherPlan && !(shifted && fit->after < fit->before / 2)) {
    causes.push_back(shape_cause(*fit,
                                 "Check whether this is another plan's dose. The figures of single beams "
                                 "and of the shift mean little here."));
    return;
  }
  if (figures.shadow && figures.shadow->difference.state >= State::kInconclusive)
    causes.push_back(shadow_cause(*figures.shadow));
  if (shifted) {
    causes.push_back(fmt::format(
        "The recalculated dose is shifted by {:.1f} mm from the planned one ({}). Check the isocentre.",
        figures.shift->length.value, shift_text(figures.shift->vector)));
  }
  // A local difference that the fit cannot explain moves the beams that cross it, so they are not blamed.
  const bool is_local =
      causes.empty() && is_beyond(figures.region.volume) && fit && fit->after > kMostlyLeft * fit->before;
  if (!is_local) add_beam_causes(figures, causes);
  if (!causes.empty()) return;
  if (fit && fit->after > kOtherShape && is_beyond(figures.pass_rate)) {
    causes.push_back(shape_cause(*fit,
                                 "Check whether this is another plan's dose, or an earlier version's, and "
                                 "whether the model fits the machine."));
  }
  if (is_beyond(figures.region.volume)) causes.push_back(region_cause(figures.region));
  if (causes.empty()) causes.push_back(unexplained(figures));
}

void add_open_structures(const PlanFigures& figures, Sentences& points) {
  Sentences missed, partly, uncertain;
  bool has_organ = false;
  for (const StructureFigures& structure : figures.structures) {
    has_organ = has_organ || structure.role == Role::kOrgan;
    if (structure.compared_share == 0) {
      missed.push_back(structure.name);
    } else if (structure.compared_share < (structure.role == Role::kTarget ? 0.9 : 0.5)) {
      partly.push_back(fmt::format("{} ({:.0f} %)", structure.name, 100 * structure.compared_share));
    }
    if (std::max(structure.mean.difference.state, structure.level.difference.state) == State::kUnresolved)
      uncertain.push_back(structure.name);
  }
  if (figures.target_is_high_dose) {
    points.push_back(
        fmt::format("No target structure lies in the high dose, so the region above {:g} % of the "
                    "planned maximum stands for the target.",
                    100 * kStandInLevel));
  }
  if (!has_organ) points.emplace_back("There is no organ at risk to check.");
  constexpr std::string_view kWhy = "as air, skin and voxels without a planned dose are left out";
  if (!missed.empty()) points.push_back(fmt::format("Not compared, {}: {}.", kWhy, listed(missed)));
  if (!partly.empty()) points.push_back(fmt::format("Compared only in part, {}: {}.", kWhy, listed(partly)));
  if (!uncertain.empty())
    points.push_back(fmt::format("Too uncertain to judge at this noise: {}.", listed(uncertain)));
}

void add_open_beams(const PlanFigures& figures, Sentences& points) {
  Sentences open;
  for (const BeamFigures& beam : figures.beams) {
    if (!leads_its_group(figures, beam)) continue;
    if (!beam.difference || beam.difference->state == State::kUnresolved) {
      open.push_back(beam_subject(figures, beam));
    } else if (!beam.together.empty()) {
      points.push_back(
          fmt::format("{} are judged as one, since the total dose cannot tell them apart. An error in "
                      "one shows only by its share. Export each beam's dose to check them singly.",
                      beam_subject(figures, beam)));
    }
  }
  if (!open.empty()) {
    points.push_back(
        fmt::format("Checked only as a part of the total dose, which does not show their own well "
                    "enough: {}. Export each beam's dose to check them singly.",
                    listed(open)));
  }
}

}  // namespace

Sentences likely_causes(const PlanFigures& figures) {
  State worst = State::kNotJudged;
  for (const CheckRow& row : check_rows(figures)) worst = std::max(worst, row.state);
  Sentences causes;
  if (worst >= State::kBeyondTolerance && figures.is_of_implant) {
    causes.emplace_back(
        "Check the source's model and strength, the dwells' times and directions, and the number of "
        "fractions that the planned dose is of.");
  } else if (worst >= State::kBeyondTolerance) {
    add_dose_causes(figures, causes);
  }
  if (figures.history_factor > 0) {
    causes.push_back(
        fmt::format("The noise of {:.1f} % in a voxel is too high to judge every figure. If it is the "
                    "recalculation's, about {:.0f} times the histories would do.",
                    100 * figures.noise, std::ceil(figures.history_factor)));
  } else if (worst == State::kInconclusive) {
    causes.emplace_back(
        figures.is_of_implant
            ? "A difference is too uncertain to judge. Run more histories."
            : "A difference is over its tolerance, but too uncertain to count as found. Export each "
              "beam's dose, or run more histories.");
  }
  return causes;
}

Sentences open_points(const PlanFigures& figures) {
  Sentences points;
  for (const Finding& finding : figures.findings) {
    if (finding.state == State::kUnresolved) points.push_back(finding.topic + ": " + finding.text);
  }
  add_open_structures(figures, points);
  if (figures.is_of_implant) return points;
  add_open_beams(figures, points);
  if (!figures.shift || figures.shift->length.state == State::kUnresolved) {
    points.emplace_back("The position of the dose could not be determined, so only gamma checks it.");
  } else if (figures.shift->blind_direction) {
    points.emplace_back(
        "A shift along the beams would hardly change the dose, so only the SSDs can show one.");
  }
  return points;
}

}  // namespace voxgray
