#include "setup/radiobiology/dose_rates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/kinetics/structure_parts.hpp"
#include "analysis/radiobiology/protraction.hpp"
#include "analysis/radiobiology/voxel_owners.hpp"
#include "core/errors.hpp"
#include "setup/radiobiology/source_power.hpp"
#include "setup/sources/chain/source_decays.hpp"

namespace voxgray {
namespace {

// These three limits are our judgement.
/// A source with less of the energy in a region is left out of its dose rate.
constexpr double kNegligibleShare = 1e-3;
/// Sources with more are compared with each other.
constexpr double kNotableShare = 0.02;
/// If their protraction factors differ by a larger ratio, it matters how their doses are laid out.
constexpr double kLikeFactors = 1.1;

/// One source's part in the dose rate of a region.
struct Contribution {
  std::size_t source = 0;
  const std::optional<ActivityCurve>* shape = nullptr;
  double energy = 0;
};

const ActivityCurve& known_shape(const std::optional<ActivityCurve>& shape, std::size_t source,
                                 const std::string& where) {
  if (shape) return *shape;
  Quote{where + ".half_life_s"}.fail(fmt::format(
      "the effective half-life in all tissue that has none of its own, as sources[{}] does not tell when "
      "all its decays happen. Or give that source its half-lives, or its time points \"kinetics\": {{}}",
      source));
}

/// Adds up the sources' shapes in one region.
class Blend {
 public:
  /// `region` is as "in \"liver\"". At least one part has an energy.
  Blend(const Radiobiology& asked, std::vector<Contribution> parts, std::string region)
      : where_(asked.where), parts_(std::move(parts)), region_(std::move(region)) {
    largest_ = std::ranges::max(parts_, {}, &Contribution::energy).energy;
    std::erase_if(parts_,
                  [&](const Contribution& part) { return part.energy < kNegligibleShare * largest_; });
  }

  [[nodiscard]] const std::optional<ActivityCurve>& main_shape() const {
    return *std::ranges::max_element(parts_, {}, &Contribution::energy)->shape;
  }

  [[nodiscard]] ActivityCurve sum() const {
    const ActivityCurve& first = shape_of(parts_.front());
    if (parts_.size() == 1) return first;
    std::map<double, double> amplitudes;  // by rate, since many sources may share one
    for (const Contribution& part : parts_) {
      const ActivityCurve& shape = shape_of(part);
      if (shape.duration != first.duration) {
        throw InputError(
            fmt::format("{}: sources[{}] and sources[{}] end at different times, so their dose "
                        "rates {} cannot be added; give them one duration_s",
                        where_, parts_.front().source, part.source, region_));
      }
      const double scale = part.energy / largest_ / area_under(shape);
      for (const auto& [amplitude, rate] : shape.terms) amplitudes[rate] += scale * amplitude;
    }
    ActivityCurve curve{{}, first.duration};
    for (const auto& [rate, amplitude] : amplitudes) curve.terms.push_back({amplitude, rate});
    return curve;
  }

  /// The tally does not tell which source a voxel's dose is from.
  void check_parts_are_alike(const Tissue& tissue, Warnings& warnings) const {
    std::vector<double> factors;
    for (const Contribution& part : parts_) {
      if (part.energy >= kNotableShare * largest_)
        factors.push_back(protraction_factor(shape_of(part), tissue.repair_half_time));
    }
    const auto [least, most] = std::ranges::minmax(factors);
    if (most <= kLikeFactors * least) return;
    warnings.doubt(
        "mixed_dose_rates",
        fmt::format("{}: the sources' dose rates {} differ, with protraction factors from {:.3g} to "
                    "{:.3g}. The BED takes their sum in each voxel there, which is right only if they "
                    "are spread alike; else give each its own structure, or the region a half_life_s",
                    where_, region_, least, most));
  }

 private:
  [[nodiscard]] const ActivityCurve& shape_of(const Contribution& part) const {
    return known_shape(*part.shape, part.source, where_);
  }

  std::string where_;
  std::vector<Contribution> parts_;
  std::string region_;
  double largest_ = 0;
};

bool has_energy(const std::vector<Contribution>& parts) {
  return std::ranges::any_of(parts, [](const Contribution& part) { return part.energy > 0; });
}

/// The structures that get a sum of their own. That is all but those which lie in a structure with a
/// half-life of the user's and have no curve, since they take that half-life.
std::vector<std::size_t> regions_of_mixture(const ListedResponses& by_structure,
                                            const std::vector<SourcePower>& powers,
                                            const std::vector<Structure>& structures) {
  std::vector<std::size_t> regions;
  for (std::size_t i = 0; i < structures.size(); ++i) {
    const auto has_curve = [&](const SourcePower& power) { return power.in_structures[i].has_value(); };
    bool is_enclosed = false;
    for (std::size_t outer = 0; outer < structures.size() && !is_enclosed; ++outer)
      is_enclosed = own_half_life(by_structure[outer]) && lies_within(structures[i], structures[outer]);
    if (!is_enclosed || own_half_life(by_structure[i]) || std::ranges::any_of(powers, has_curve))
      regions.push_back(i);
  }
  return regions;
}

/// The shares of a source's decays, by the region that has their voxel and by the structure whose curve they
/// follow there. Each decay is counted once, however the structures overlap.
using RegionAndCurve = std::pair<std::size_t, std::size_t>;
std::map<RegionAndCurve, double> shares_by_region(const Source& source, const SourcePower& power,
                                                  const VoxelOwners& regions, const Patient& patient) {
  constexpr double kSideOfAPoint = 1e-3;  // mm
  const Grid& grid = patient.phantom->grid;
  const VoxelOwners curves(*patient.structures, indices_with_a_value(power.in_structures), grid);
  const SourceDecays decays(source, grid, kSideOfAPoint);
  std::map<RegionAndCurve, double> shares;
  shares[{VoxelOwners::kNone, VoxelOwners::kNone}] = share_outside(source, grid);
  for (int z = decays.first().z; z < decays.end().z; ++z) {
    for (int y = decays.first().y; y < decays.end().y; ++y) {
      for (int x = decays.first().x; x < decays.end().x; ++x) {
        const std::size_t voxel = grid.index({x, y, z});
        if (const double share = decays.share_in({x, y, z}); share > 0)
          shares[{regions.of(voxel), curves.of(voxel)}] += share;
      }
    }
  }
  return shares;
}

/// What the sources bring to each structure, without the smaller ones in it, and to the rest.
struct Contributions {
  std::vector<std::vector<Contribution>> in_structures;
  std::vector<Contribution> outside;   // of the sources with a notable share of their decays there
  std::vector<Contribution> anywhere;  // each source as a whole
};

Contributions contributions_of(const ListedResponses& by_structure, const std::vector<SourcePower>& powers,
                               const Patient& patient, const SourceSetup& sources) {
  const std::vector<Structure>& structures = *patient.structures;
  const VoxelOwners regions(structures, regions_of_mixture(by_structure, powers, structures),
                            patient.phantom->grid);
  Contributions parts{std::vector<std::vector<Contribution>>(structures.size()), {}, {}};
  for (std::size_t i = 0; i < powers.size(); ++i) {
    const SourcePower& power = powers[i];
    const double energy = sources.sources[i].weight * power.energy;
    parts.anywhere.push_back({i, &power.rest, energy});
    for (const auto& [place, share] : shares_by_region(sources.sources[i], power, regions, patient)) {
      const auto [region, curve] = place;
      const Contribution part{i, curve == VoxelOwners::kNone ? &power.rest : &power.in_structures[curve],
                              share * energy};
      if (region != VoxelOwners::kNone) {
        parts.in_structures[region].push_back(part);
      } else if (share > kNotableShare) {
        parts.outside.push_back(part);
      }
    }
  }
  return parts;
}

/// Each region in which something decays gets the sum of the sources' shapes there.
void add_mixed_dose_rates(const Radiobiology& asked, const ListedResponses& by_structure,
                          const Contributions& parts, const std::vector<Structure>& structures,
                          EffectModel& model, Warnings& warnings) {
  // Where next to nothing decays outside the structures, the dose there comes from within them.
  const bool decays_outside = has_energy(parts.outside);
  const Blend rest(asked, decays_outside ? parts.outside : parts.anywhere, "outside the structures");
  if (decays_outside) rest.check_parts_are_alike(model.tissue, warnings);
  model.dose_rate = rest.sum();

  model.structure_dose_rates.resize(structures.size());
  for (std::size_t i = 0; i < structures.size(); ++i) {
    if (!has_energy(parts.in_structures[i])) continue;
    const Blend blend(asked, parts.in_structures[i], fmt::format("in {:?}", structures[i].name));
    if (const std::optional<double> half_life = own_half_life(by_structure[i])) {
      model.structure_dose_rates[i] = curve_of_half_life(*half_life, blend.main_shape());
      continue;
    }
    blend.check_parts_are_alike(model.structure_tissues[i].value_or(model.tissue), warnings);
    model.structure_dose_rates[i] = blend.sum();
  }
}

/// A sealed source's dose lies far from its decays. So among several sources, it must have the others' dose
/// rate.
bool are_like_seeds(const Radiobiology& asked, const SourceSetup& sources) {
  const std::vector<KindFindings>& kinds = sources.findings.kinds;
  const auto times_of = [](const KindFindings& kind) {
    const auto* sealed = std::get_if<SealedFindings>(&kind);
    return sealed != nullptr ? std::optional(std::pair(sealed->resolved.strength.half_life,
                                                       sealed->resolved.strength.duration))
                             : std::nullopt;
  };
  if (std::ranges::count(kinds, times_of(kinds.front()), times_of) == std::ssize(kinds))
    return times_of(kinds.front()).has_value();
  throw InputError(
      fmt::format("{}: sealed sources can be added only to others of the same nuclide and duration_s. For an "
                  "afterloader's dwells, "
                  "give the result to voxgray bed with its fractions",
                  asked.where));
}

}  // namespace

void add_dose_rates(const Radiobiology& asked, const ListedResponses& by_structure, const Patient& patient,
                    const SourceSetup& sources, EffectModel& model, Warnings& warnings) {
  const std::vector<SourcePower> powers = powers_of_sources(asked, by_structure, patient, sources, warnings);
  if (powers.size() == 1 || are_like_seeds(asked, sources)) {
    model.dose_rate = known_shape(powers.front().rest, 0, asked.where);
    model.structure_dose_rates = powers.front().in_structures;
  } else {
    const Contributions parts = contributions_of(by_structure, powers, patient, sources);
    add_mixed_dose_rates(asked, by_structure, parts, *patient.structures, model, warnings);
  }
  add_half_lives(by_structure, model);
}

}  // namespace voxgray
