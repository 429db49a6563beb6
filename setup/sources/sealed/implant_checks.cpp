#include "setup/sources/sealed/implant_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/point_text.hpp"
#include "geometry/solid_scene.hpp"

namespace voxgray {
namespace {

struct PlacedCapsule {
  const std::string& where;  // of its source
  const Sealed& sealed;
  Pose pose;

  [[nodiscard]] std::string text() const {
    return fmt::format("{}: the source at {} mm", where, point_text(pose.position));
  }
  /// Their energy is absorbed within a few cm of tissue, and within a millimetre or two of metal.
  [[nodiscard]] bool has_soft_photons() const {
    const EmissionTotal total = emission_total(sealed.capsule->photons, ParticleKind::kPhoton);
    return total.energy < 0.1 * total.yield;
  }
};

double density_at(const Phantom& phantom, Vec3d point) {
  const Grid& grid = phantom.grid;
  Index3 cell = vector_cast<int>((point - grid.min_corner()) / grid.spacing);
  for (int i = 0; i < 3; ++i) cell[i] = std::clamp(cell[i], 0, grid.size[i] - 1);
  return phantom.density(grid.index(cell));
}

/// In TG-43's water there is no phantom, so nothing else can be added.
void check_sources_agree(const Case& asked, std::span<const PlacedCapsule> capsules, Warnings& warnings) {
  const PlacedCapsule& first = capsules.front();
  bool has_others = false;
  for (const CaseSource& source : asked.sources) {
    const Implant* implant = implant_of(source);
    has_others |= implant == nullptr;
    if ((implant != nullptr && implant->in_water) != first.sealed.in_water ||
        (implant == nullptr && first.sealed.in_water)) {
      throw InputError(
          fmt::format("{}: sources that are in_water cannot be added to those that are in the phantom; set "
                      "it for all, or run them apart",
                      asked.name));
    }
    const auto* lone = std::get_if<SealedSource>(&source);
    if (lone != nullptr && !lone->model->afterloaded && capsules.size() > 1 && !implant->in_water) {
      throw InputError(fmt::format(
          R"({}: the model does not say whether its places shade each other; give it "afterloaded": true for one )"
          R"(source that visits them in turn, or false for seeds)",
          lone->model->where));
    }
  }
  const auto stays = [](const PlacedCapsule& each) {
    return !each.sealed.afterloaded || !each.sealed.applicators.empty();
  };
  if (has_others && std::ranges::any_of(capsules, stays))
    warnings.add(
        fmt::format("{}: only the sealed sources' photons meet the seeds and the applicators; other sources "
                    "pass through them",
                    asked.name));
}

/// All of its active part must be inside, or decays would be lost without a sign.
void check_inside(const PlacedCapsule& capsule, const Grid& grid) {
  std::vector<RevolvedSolid> active = capsule.sealed.capsule->assembly.solids;
  std::erase_if(active, [](const RevolvedSolid& solid) { return !solid.active; });
  const Hull hull = hull_of(active);
  const Vec3d axis = normalized(capsule.pose.direction);
  const Vec3d across{std::hypot(axis.y, axis.z), std::hypot(axis.z, axis.x), std::hypot(axis.x, axis.y)};
  for (const double height : {hull.z[0], 0.0, hull.z[1]}) {
    const Vec3d centre = capsule.pose.position + height * axis;
    if (grid.holds(centre + hull.radius * across) && grid.holds(centre - hull.radius * across)) continue;
    throw InputError(fmt::format(
        "{} lies {}outside the phantom, which is from {} to {} mm; check its position and the crop",
        capsule.text(), grid.holds(capsule.pose.position) ? "partly " : "", point_text(grid.min_corner()),
        point_text(grid.max_corner())));
  }
}

/// The least distance between two capsules' axes. Along one, the distance from the other is convex.
double gap_between(const Rod& a, const Rod& b) {
  double low = 0, high = 1;
  const auto distance = [&](double place) {
    return b.distance_from_axis(a.start + place * (a.end - a.start));
  };
  while (high - low > 1e-4) {
    const double third = (high - low) / 3;
    if (distance(low + third) < distance(high - third)) {
      high -= third;
    } else {
      low += third;
    }
  }
  return distance(low);
}

/// Each counts as a rod with round ends. Seeds may touch, and rounded coordinates may push them a little
/// further.
void check_seeds_apart(std::span<const PlacedCapsule> capsules, Warnings& warnings) {
  constexpr double kLeastGap = 0.75;  // of the sum of their radii
  std::vector<std::pair<Rod, const PlacedCapsule*>> seeds;
  for (const PlacedCapsule& each : capsules) {
    if (each.sealed.afterloaded) continue;
    const auto [z, radius] = hull_of(each.sealed.capsule->assembly.solids);
    const Vec3d axis = normalized(each.pose.direction);
    const double rounding = std::min(radius, (z[1] - z[0]) / 2);
    const Rod rod{each.pose.position + (z[0] + rounding) * axis,
                  each.pose.position + (z[1] - rounding) * axis, rounding};
    for (const auto& [other, whose] : seeds) {
      const double reach = rod.radius + other.radius;
      if (other.distance_from_axis(rod.start) > reach + z[1] - z[0] ||
          gap_between(rod, other) >= kLeastGap * reach)
        continue;
      return warnings.doubt("overlapping_seeds",
                            fmt::format("{} overlaps the one at {} mm; check their positions and directions",
                                        each.text(), point_text(whose->pose.position)));
    }
    seeds.emplace_back(rod, &each);
  }
}

/// A source belongs in an applicator's channel, and not in its wall or its shield.
void check_channels(std::span<const PlacedCapsule> capsules, std::span<const Source> sources,
                    Warnings& warnings) {
  constexpr double kLightestMetal = 2.5;  // g/cm³
  for (const PlacedCapsule& capsule : capsules) {
    double density = 0;  // of the last that holds it
    for (const Source& source : sources) {
      const auto* sealed = std::get_if<Sealed>(&source.shape);
      for (const auto& [assembly, pose] :
           sealed != nullptr ? std::span(sealed->applicators) : std::span<const Applicator>{}) {
        if (const RevolvedSolid* solid = solid_at(assembly.solids, pose, capsule.pose.position))
          density = assembly.materials[solid->material].density;
      }
    }
    if (density < kLightestMetal) continue;
    return warnings.doubt(
        "source_in_solid",
        fmt::format("{} lies within an applicator's solid of {:g} g/cm3; check the applicator's position, "
                    "and give it a channel",
                    capsule.text(), density));
  }
}

/// A CT that was made after the implant shows each seed as a blob of bone or metal. That would absorb the
/// seed's photons a second time.
void check_ct_around(std::span<const PlacedCapsule> capsules, const Patient& patient, Warnings& warnings) {
  constexpr double kDenserThanTissue = 1.3;  // g/cm³
  const auto is_hidden = [&](const PlacedCapsule& each) {
    return density_at(*patient.phantom, each.pose.position) > kDenserThanTissue;
  };
  const auto hidden = std::ranges::find_if(capsules, is_hidden);
  if (!patient.findings.ct || hidden == capsules.end()) return;
  const std::string finding = fmt::format(
      "{} lies in a voxel of {:.3g} g/cm3, as {} of {} do. If that is the CT's image of a seed, a marker or "
      "an applicator that is also a solid, it "
      "absorbs twice; override a structure around them with tissue",
      hidden->text(), density_at(*patient.phantom, hidden->pose.position),
      std::ranges::count_if(capsules, is_hidden), capsules.size());
  if (hidden->has_soft_photons()) return warnings.doubt("seed_in_metal", finding);
  warnings.add(finding);
}

/// Beyond the grid is vacuum, and a patient's tissue there would have scattered photons back.
void check_tissue_around(std::span<const PlacedCapsule> capsules, const Patient& patient,
                         Warnings& warnings) {
  if (!patient.findings.ct) return;
  const Grid& grid = patient.phantom->grid;
  for (const PlacedCapsule& capsule : capsules) {
    const double needed = capsule.has_soft_photons() ? 20 : 40;  // mm; our judgement
    for (int i = 0; i < 6; ++i) {
      Vec3d on_face = capsule.pose.position;
      on_face[i / 2] = (i % 2 == 0 ? grid.min_corner() : grid.max_corner())[i / 2];
      const double distance = norm(on_face - capsule.pose.position);
      if (distance >= needed || density_at(*patient.phantom, on_face) < 0.5) continue;
      return warnings.add(
          fmt::format("{} is {:.3g} mm from where the phantom ends in tissue, so the dose on that side lacks "
                      "its backscatter; "
                      "keep more of the CT",
                      capsule.text(), distance));
    }
  }
}

}  // namespace

const Implant* implant_of(const CaseSource& source) {
  if (const auto* sealed = std::get_if<SealedSource>(&source)) return &sealed->implant;
  if (const auto* plan = std::get_if<BrachyPlanSource>(&source)) return &plan->implant;
  return nullptr;
}

void check_implant(const Case& asked, std::span<const Source> sources, const Patient& patient,
                   Warnings& warnings) {
  std::vector<PlacedCapsule> capsules;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const auto* sealed = std::get_if<Sealed>(&sources[i].shape);
    if (sealed == nullptr) continue;
    const std::string& where =
        std::visit([](const auto& kind) -> const std::string& { return kind.where; }, asked.sources[i]);
    for (const Dwell& dwell : sealed->dwells) capsules.push_back({where, *sealed, dwell.pose});
  }
  if (capsules.empty()) return;
  check_sources_agree(asked, capsules, warnings);
  for (const PlacedCapsule& capsule : capsules) check_inside(capsule, patient.phantom->grid);
  if (capsules.front().sealed.in_water) return;
  check_seeds_apart(capsules, warnings);
  check_channels(capsules, sources, warnings);
  check_ct_around(capsules, patient, warnings);
  check_tissue_around(capsules, patient, warnings);
}

}  // namespace voxgray
