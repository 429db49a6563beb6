#include "setup/influence/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "core/suggestion.hpp"
#include "engine/influence/influence.hpp"
#include "setup/influence/windows.hpp"
#include "setup/sources/common/beam_path.hpp"

namespace voxgray {
namespace {

constexpr std::size_t kMaxFields = 10'000;
constexpr double kMaxWindows = 4e6;  // of one field, before the targets choose among them

struct UncutField {
  Field field;
  FieldOrigin origin;
  Window opening;
  std::string name;  // for messages
};

/// The control points at which a beam gets a field: the first that is followed by any MU, and each later one
/// that has turned or travelled by a step from every earlier one.
std::vector<ControlPoint> stations_of(const PlanBeam& beam, const Cutting& cutting) {
  std::vector<ControlPoint> stations;
  const auto is_near = [&](const ControlPoint& a, const ControlPoint& b) {
    const auto turned = [&](double ControlPoint::* angle) {
      return std::abs(std::remainder(a.*angle - b.*angle, 360));
    };
    const double most = std::max(
        {turned(&ControlPoint::gantry), turned(&ControlPoint::couch), turned(&ControlPoint::collimator)});
    return most < cutting.arc_step * (1 - 1e-9) && norm(a.travel - b.travel) < cutting.beamlet_width;
  };
  const auto consider = [&](const ControlPoint& point) {
    if (std::ranges::none_of(stations, [&](const ControlPoint& other) { return is_near(point, other); }))
      stations.push_back(point);
  };
  for (std::size_t i = 1; i < beam.points.size(); ++i) {
    const ControlPoint &from = beam.points[i - 1], &to = beam.points[i];
    if (to.meterset == from.meterset) continue;
    // A conformal arc may have only its two ends as control points.
    const double turn = std::max({std::abs(to.gantry - from.gantry), std::abs(to.couch - from.couch),
                                  std::abs(to.collimator - from.collimator)});
    const double length =
        std::max(turn / cutting.arc_step, norm(to.travel - from.travel) / cutting.beamlet_width);
    for (int step = 0; step < length; ++step) consider(point_between(from, to, step / length));
    consider(to);
  }
  return stations;
}

/// All that a beam's jaws ever open.
Window opening_of(const PlanBeam& beam) {
  Window opening{kWidestJaw, -kWidestJaw, kWidestJaw, -kWidestJaw};
  for (const ControlPoint& point : beam.points) {
    const auto [x1, x2, y1, y2] = point.jaws;
    opening = {std::min(opening.x1, x1), std::max(opening.x2, x2), std::min(opening.y1, y1),
               std::max(opening.y2, y2)};
  }
  return opening;
}

Field still_field(const Linac& linac, const PlanBeam& beam, ControlPoint start) {
  const Vec3d isocentre = beam.isocentre + std::exchange(start.travel, {});
  start.leaves.clear();
  start.second_leaves.clear();
  start.meterset = 0;
  ControlPoint end = start;
  end.meterset = 1;
  Field field;
  field.source.shape = Plan{{linac}, {{0, isocentre, beam.position, {start, end}}}};
  return field;
}

void add_plan(const PlanFindings& found, std::size_t source, const Cutting& cutting,
              std::vector<UncutField>& fields) {
  constexpr Window kWidest{-kWidestJaw, kWidestJaw, -kWidestJaw, kWidestJaw};
  for (std::size_t i = 0; i < found.plan.beams.size(); ++i) {
    const PlanBeam& beam = found.plan.beams[i];
    const int number = found.choice.beams[i].number;
    if (found.wedges[i]) {
      throw InputError(
          fmt::format("{}: beam {} has a wedge, and beamlets are parts of an open field; list the "
                      "other beams in beams, or give a plan without it",
                      found.resolved.where, number));
    }
    // The plan's jaws were set for its own leaves, and need not cover the target.
    const Window opening = cutting.targets.empty() ? opening_of(beam) : kWidest;
    for (const ControlPoint& station : stations_of(beam, cutting)) {
      fields.push_back({still_field(found.plan.linacs[beam.linac], beam, station),
                        {source, number},
                        opening,
                        fmt::format("beam {} of sources[{}] at a gantry angle of {:g}", number, source,
                                    within_a_turn(station.gantry))});
    }
    if (fields.size() > kMaxFields) {
      throw InputError(fmt::format("{} has over {} directions; give a larger `arc_step_deg`",
                                   found.resolved.where, kMaxFields));
    }
  }
}

std::vector<UncutField> fields_of(const Setup& setup, const Cutting& cutting) {
  std::vector<UncutField> fields;
  for (std::size_t i = 0; i < setup.problem.sources.size(); ++i) {
    if (const auto* plan = std::get_if<PlanFindings>(&setup.sources.kinds[i])) {
      add_plan(*plan, i, cutting, fields);
      continue;
    }
    const Source& source = setup.problem.sources[i];
    const auto [width, height] = std::get<Beam>(source.shape).field;
    const double particles = setup.sources.shares[i] * setup.sources.source_particles.value_or(1);
    fields.push_back({{source, particles},
                      {i},
                      {-width / 2, width / 2, -height / 2, height / 2},
                      fmt::format("sources[{}]", i)});
  }
  return fields;
}

std::vector<const Structure*> find_targets(const Setup& setup, const std::vector<std::string>& wanted) {
  const std::vector<Structure>& structures = *setup.problem.structures;
  std::vector<std::string_view> names;
  for (const Structure& structure : structures) names.emplace_back(structure.name);
  std::vector<const Structure*> targets;
  for (const std::string& name : wanted) {
    const auto found = std::ranges::find(structures, name, &Structure::name);
    if (found == structures.end()) {
      throw InputError(fmt::format("`target` is {:?}; expected {}", name,
                                   names.empty()
                                       ? fmt::format("a scored structure, and {} has none", setup.name)
                                       : list_choices(names, name)));
    }
    targets.push_back(&*found);
  }
  return targets;
}

[[noreturn]] void refuse_so_many(const Setup& setup) {
  throw InputError(fmt::format("{}: there would be over {} beamlets; give a larger `beamlet_mm`", setup.name,
                               InfluenceProblem::kMaxBeamlets));
}

/// The windows of a field that get a beamlet.
std::vector<Window> windows_of(const UncutField& uncut, const Setup& setup, const Cutting& cutting,
                               std::span<const Structure* const> targets) {
  const auto [x1, x2, y1, y2] = uncut.opening;
  const double width = cutting.beamlet_width;
  if (((x2 - x1) / width + 1) * ((y2 - y1) / width + 1) > kMaxWindows) refuse_so_many(setup);
  const WindowGrid grid = uncut.origin.beam_number
                              ? WindowGrid{covering_edges(x1, x2, width), covering_edges(y1, y2, width)}
                              : WindowGrid{centred_edges(x2 - x1, width), centred_edges(y2 - y1, width)};
  const std::vector<bool> wanted =
      targets.empty() ? std::vector(grid.count(), true)
                      : windows_on_targets(grid, frame_of(uncut.field), setup.problem.phantom->grid, targets,
                                           cutting.margin);
  std::vector<Window> windows;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i]) windows.push_back(grid.window(i));
  }
  return windows;
}

/// Set-up has checked what a plan's own apertures pass through. Its beamlets may reach further.
void check_path(const UncutField& uncut, std::span<const Window> windows, const Setup& setup,
                Warnings& warnings) {
  const PatientFindings& findings = setup.patient->findings;
  if (!uncut.origin.beam_number || !findings.ct || (findings.uncropped.empty() && findings.cleared.empty()))
    return;
  Source open = uncut.field.source;
  PlanBeam& beam = std::get<Plan>(open.shape).beams.front();
  for (ControlPoint& point : beam.points) {
    point.jaws = {std::ranges::min(windows, {}, &Window::x1).x1,
                  std::ranges::max(windows, {}, &Window::x2).x2, windows.front().y1, windows.back().y2};
  }
  const SourceContext context{.patient = *setup.patient, .case_name = setup.name};
  const std::vector<Ray> rays = sample_rays(open, context.grid());
  const std::string whose = "the beamlets of " + uncut.name;
  check_crop(rays, whose, context, warnings);
  check_clearing(rays, beam.isocentre, whose, context, warnings);
}

}  // namespace

void check_sources_have_fields(const Case& asked) {
  for (const CaseSource& source : asked.sources) {
    const auto* analytic = std::get_if<AnalyticSource>(&source);
    if (analytic != nullptr && analytic->shaping != BeamShaping{}) {
      throw InputError(
          fmt::format("{}: a field that is round or off its axis, or that has a spot, cannot be cut into "
                      "beamlets; expected a centred rectangle",
                      analytic->where));
    }
    if (analytic != nullptr ? std::holds_alternative<Beam>(analytic->shape)
                            : std::holds_alternative<PlanSource>(source))
      continue;
    throw InputError(fmt::format(
        "{} has no field to cut into beamlets; expected the type \"beam\", or \"plan\" with a linac",
        std::visit([](const auto& kind) { return kind.where; }, source)));
  }
}

CutFields cut_fields(const Setup& setup, const Cutting& cutting, const std::vector<std::string>& accepted) {
  const std::vector<const Structure*> targets = find_targets(setup, cutting.targets);
  std::vector<UncutField> uncut = fields_of(setup, cutting);
  std::vector<std::vector<Window>> windows(uncut.size());
  std::atomic<std::size_t> count = 0;
  for_each_in_parallel(uncut.size(), [&](std::size_t i) {
    windows[i] = windows_of(uncut[i], setup, cutting, targets);
    count += windows[i].size();
    if (count > InfluenceProblem::kMaxBeamlets) refuse_so_many(setup);
  });
  if (count == 0) {
    throw InputError(fmt::format("{}: no beamlet sees the `target` {}; check the beams' positions and fields",
                                 setup.name, fmt::join(cutting.targets, ", ")));
  }

  CutFields cut;
  Warnings warnings{Doubts(accepted)};
  for (std::size_t i = 0; i < uncut.size(); ++i) {
    if (windows[i].empty()) {
      warnings.add(fmt::format("{}: {} misses the target, and has no beamlet", setup.name, uncut[i].name));
    } else {
      check_path(uncut[i], windows[i], setup, warnings);
    }
    for (const Window& window : windows[i]) cut.beamlets.push_back({static_cast<std::uint32_t>(i), window});
    cut.fields.push_back(std::move(uncut[i].field));
    cut.origins.push_back(uncut[i].origin);
  }
  cut.warnings = std::move(warnings.lines);
  return cut;
}

}  // namespace voxgray
