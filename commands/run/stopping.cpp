#include "commands/run/stopping.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "analysis/dose_summary.hpp"
#include "commands/options.hpp"
#include "core/errors.hpp"
#include "core/suggestion.hpp"

namespace voxgray::commands {
namespace {

// A run that has reached its target must show that in its summary.
static_assert(UncertaintyTarget::kMinDensity == kMinSummaryDensity);

std::size_t find_structure(std::string_view option, const std::string& name, const Setup& setup) {
  const std::vector<Structure>& structures = *setup.patient->structures;
  const auto found = std::ranges::find(structures, name, &Structure::name);
  if (found == structures.end()) {
    std::vector<std::string_view> names;
    for (const Structure& structure : structures) names.emplace_back(structure.name);
    throw InputError(fmt::format("`{}` is {:?}; expected a structure that {} scores{}", option, name,
                                 setup.name,
                                 names.empty() ? ", and it has none" : ": " + list_choices(names, name)));
  }
  if (found->voxels.empty())
    throw InputError(fmt::format("`{}` is {:?}, which has no voxel in the phantom", option, name));
  return static_cast<std::size_t>(found - structures.begin());
}

/// Unless a structure has that name.
bool means_all(const std::string& name, const Setup& setup) {
  const std::vector<Structure>& structures = *setup.patient->structures;
  const auto has_voxels = [](const Structure& structure) { return !structure.voxels.empty(); };
  return name == "all" && std::ranges::count(structures, name, &Structure::name) == 0 &&
         std::ranges::any_of(structures, has_voxels);
}

double prescription_of(const Setup& setup) {
  if (const std::optional<double> dose = setup.sources.prescription()) return *dose;
  throw InputError(
      fmt::format("`uncertainty`: {} has no single prescription, and beside a sealed source the maximum "
                  "tells nothing; give a dose "
                  "with `isodose`, or a target with `in`",
                  setup.name));
}

void require_dense_voxel(const Setup& setup) {
  const auto is_dense = [](const Fill& fill) { return fill.density >= kMinSummaryDensity; };
  if (std::ranges::any_of(setup.problem.phantom->fills, is_dense)) return;
  throw InputError(
      fmt::format("`uncertainty`: {} has no voxel of {} g/cm3 or more; name a structure with `in`",
                  setup.name, kMinSummaryDensity));
}

}  // namespace

void check_duration(std::string_view name, std::optional<double> seconds) {
  constexpr double kLongest = 10'000 * 3600.0;
  if (seconds && !(*seconds >= 0 && *seconds <= kLongest))
    refuse_option(name, fmt::format("{:g}s", *seconds), "0s to 10000h");
}

void check_options(const StopOptions& options) {
  const Given above{"above", options.above.has_value()};
  const Given in_structure{"in", options.in_structure.has_value()};
  const Given of_mean{"of_mean", options.of_mean.has_value()};
  const Given isodose{"isodose", options.isodose.has_value()};
  require_for({"uncertainty", options.uncertainty.has_value()}, {above, in_structure, of_mean, isodose});
  exclude(above, {in_structure, of_mean, isodose});
  exclude(in_structure, {of_mean, isodose});
  exclude(of_mean, {isodose});
  if (options.isodose && !(*options.isodose >= 1e-30 && *options.isodose <= 1e9))
    refuse_option("isodose", fmt::format("{:g}", *options.isodose), "a dose above zero, in the run's unit");

  check_fraction("uncertainty", options.uncertainty, 1e-6, 0.5);
  check_fraction("above", options.above);
  if (options.above == 1.0) throw InputError("`above` is 100%, and no voxel is above the maximum");
  check_duration("time_limit", options.time_limit);
}

std::optional<UncertaintyTarget> uncertainty_target(const StopOptions& options, const Setup& setup) {
  if (!options.uncertainty) return std::nullopt;
  UncertaintyTarget target{.uncertainty = *options.uncertainty};
  if (options.in_structure) {
    target.region = UncertaintyTarget::Region::kStructureVoxels;
    target.structure = find_structure("in", *options.in_structure, setup);
  } else if (options.of_mean && means_all(*options.of_mean, setup)) {
    target.region = UncertaintyTarget::Region::kAllMeans;
    target.structure = setup.patient->structures->size();
  } else if (options.of_mean) {
    target.region = UncertaintyTarget::Region::kStructureMean;
    target.structure = find_structure("of_mean", *options.of_mean, setup);
  } else if (options.isodose || (setup.problem.has_sealed() && !options.above)) {
    target.region = UncertaintyTarget::Region::kIsodose;
    target.isodose = (options.isodose ? *options.isodose : prescription_of(setup)) /
                     setup.sources.source_particles.value_or(1);
    require_dense_voxel(setup);
  } else {
    target.threshold = options.above.value_or(target.threshold);
    require_dense_voxel(setup);
  }
  return target;
}

}  // namespace voxgray::commands
