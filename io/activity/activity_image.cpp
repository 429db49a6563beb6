#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "core/errors.hpp"
#include "geometry/resample.hpp"
#include "io/activity/activity_unit.hpp"
#include "io/activity/emission_scan.hpp"
#include "io/activity/input_activity.hpp"
#include "io/activity/input_nuclide.hpp"
#include "io/activity/nuclide_name.hpp"
#include "io/dicom_file.hpp"
#include "io/image_file.hpp"
#include "io/input_names.hpp"
#include "io/input_sections.hpp"

namespace voxgray {
namespace {

using Calibrated = ActivityCalibration::Kind;
using UnitKind = ActivityUnit::Kind;

constexpr double kMlPerCubicMm = 1e-3;
constexpr std::size_t kMaxRefinedVoxels = std::size_t{1} << 23;  // before they are halved

[[noreturn]] void refuse(const ActivityImageRecipe& image, std::string_view reason) {
  throw InputError(fmt::format("{}: {}: {}", image.where, image.path.string(), reason));
}

EmissionScan read_files(const ActivityImageRecipe& image) {
  std::error_code ignored;  // opening it as a file gives the reason
  const bool is_folder = std::filesystem::is_directory(image.path, ignored);
  if (image.series && !is_folder) refuse(image, "a series can be chosen only in a DICOM folder");
  if (is_folder || is_dicom_file(image.path)) return read_dicom_emission(image.path, image.series);
  StoredImage stored = read_stored_image(image.path);
  if (stored.size.z == 1) refuse(image, "the image is a single slice; expected a volume");
  EmissionScan scan;
  scan.lattice = Lattice::even(stored.origin, stored.steps, stored.size);
  scan.values = std::move(stored.values);
  scan.unit = stored.unit;
  if (!(std::abs(scan.lattice.determinant()) > 0.1)) refuse(image, "the three axes lie nearly in one plane");
  return scan;
}

/// Headers spell the element in many ways, so the mass number and the half-life are compared.
void check_nuclide(const ActivityImageRecipe& image, const EmissionScan& scan, const std::string& name,
                   std::optional<double> half_life) {
  const std::optional<NuclideName> parsed = NuclideName::parse(name);
  const std::size_t digits = scan.nuclide.find_first_of("123456789");
  const bool other_mass = parsed && digits != std::string::npos &&
                          std::strtol(&scan.nuclide[digits], nullptr, 10) != parsed->mass_number;
  const bool other_life =
      half_life && scan.half_life && std::abs(*scan.half_life / *half_life - 1) > kSameHalfLife;
  if (!other_mass && !other_life) return;
  refuse(image, fmt::format("the header is for {}{}, not for {}; if that stands in for the source's nuclide, "
                            "name it in imaged_nuclide",
                            scan.nuclide.empty() ? "a nuclide" : fmt::format("{:?}", scan.nuclide),
                            scan.half_life ? fmt::format(" with a half-life of {:g} s", *scan.half_life) : "",
                            name));
}

void check_frame(const ActivityImageRecipe& image, const EmissionScan& scan, Input& input) {
  if (scan.frame_of_reference_uid.empty()) return;
  const std::string own = input.dicom ? input.dicom->frame_of_reference_uid : "";
  if (own.empty()) {
    input.warnings.push_back(fmt::format(
        "the phantom names no frame of reference, so it is taken to share that of {}", image.path.string()));
  } else if (own != scan.frame_of_reference_uid) {
    refuse(image,
           fmt::format("its frame of reference, {:?}, is not the CT's, {:?}; register it to the CT or, "
                       "if it is, set frame_of_reference to \"ignore\"",
                       scan.frame_of_reference_uid, own));
  }
}

/// What a value of 1 stands for. The factor of a total is still to be found.
ActivityUnit resolve_unit(const ActivityImageRecipe& image, const EmissionScan& scan) {
  const std::optional<ActivityUnit> given = image.unit ? ActivityUnit::parse(*image.unit) : std::nullopt;
  const std::optional<ActivityUnit> stated = ActivityUnit::parse(scan.unit);
  if (scan.unit == "HU" || scan.unit == "g/cm3" || scan.unit.starts_with("Gy"))
    refuse(image, fmt::format("the values are in {:?}; expected an activity", scan.unit));
  if (given && given->kind == UnitKind::kRelative) return *given;
  const bool other_counts = given && !stated && given->kind == UnitKind::kCounts;  // such as PROPCPS
  if (given && !scan.unit.empty() && given != stated && !other_counts)
    refuse(image, fmt::format("unit is {:?}, but the file is in {:?}", *image.unit, scan.unit));

  const std::optional<ActivityUnit> unit = given ? given : stated;
  const std::string name = image.unit.value_or(scan.unit);
  const bool absolute =
      unit && (unit->kind == UnitKind::kActivity || (given && unit->kind == UnitKind::kDecays));
  if (!image.calibration) {
    if (absolute) return *unit;
    if (name.empty()) {
      refuse(image,
             "the file does not state its unit; give unit, such as \"Bq/ml\", or for counts or SUV a "
             "calibration");
    }
    refuse(image,
           fmt::format("the values are in {:?}, which gives no activity; expected a calibration, such as {}",
                       name,
                       unit && unit->kind == UnitKind::kSuv ? R"({"injected_Bq": 3.7e8, "body_mass_kg": 70})"
                                                            : R"({"Bq_ml_per_value": 12.5})"));
  }
  const Calibrated kind = image.calibration->kind;
  const bool is_suv = unit && unit->kind == UnitKind::kSuv;
  const bool fits = kind == Calibrated::kTotal || name.empty() ||
                    (!absolute && (kind == Calibrated::kPerMl || (kind == Calibrated::kSuv) == is_suv));
  if (!fits) {
    refuse(image, fmt::format("the values are in {:?}, which a calibration by {} does not fit", name,
                              image.calibration->keys.front().first));
  }
  return {UnitKind::kActivity, image.calibration->factor, kind != Calibrated::kPerVoxel};
}

/// Turns the values into amounts per mm³, none of them negative, and returns the image's total.
double to_concentrations(EmissionScan& scan, bool per_ml, NegativeRule rule, ActivityImageRecipe& image) {
  const auto& [first, second, third] = scan.lattice.axes;
  const double area = first.width(0) * second.width(0) * std::abs(scan.lattice.determinant());
  const std::size_t pixels = first.size() * second.size();
  ActivityImageSummary& summary = image.summary;
  double positive = 0;
  double negative = 0;
  for (std::size_t slice = 0; slice < third.size(); ++slice) {
    const double volume = area * third.width(slice);
    const double scale = per_ml ? kMlPerCubicMm : 1 / volume;
    for (float& value : std::span(scan.values).subspan(slice * pixels, pixels)) {
      if (std::isinf(value)) refuse(image, fmt::format("a voxel of slice {} is infinite", slice + 1));
      summary.nan_voxels += std::isnan(value) ? 1 : 0;
      summary.negative_voxels += value < 0 ? 1 : 0;
      if (value < 0) negative -= value * scale * volume;
      value = value > 0 ? static_cast<float>(value * scale) : 0;
      positive += value * volume;
    }
  }
  if (!(positive > negative))
    refuse(image, negative > 0 ? "the negative voxels outweigh the positive ones" : "no voxel is above zero");
  summary.negative_share = negative / positive;
  return rule == NegativeRule::kKeepTotal ? positive - negative : positive;
}

void warn_of_values(const ActivityImageRecipe& image, NegativeRule rule, std::vector<std::string>& warnings) {
  const ActivityImageSummary& summary = image.summary;
  if (summary.nan_voxels > 0) {
    warnings.push_back(
        fmt::format("{}: {} voxels are NaN, and count as zero", image.path.string(), summary.nan_voxels));
  }
  if (summary.negative_voxels == 0) return;
  warnings.push_back(fmt::format(
      "{}: {} voxels are negative, with {:.3g} % of the sum of the positive ones; they count as zero{}",
      image.path.string(), summary.negative_voxels, 100 * summary.negative_share,
      rule == NegativeRule::kKeepTotal ? ", and the others are scaled down to keep the total" : ""));
}

/// Where the lattice's voxels cannot be kept, those of the grid are halved, which blurs less.
Grid choose_emitter_grid(const ActivityImageRecipe& image, const Lattice& lattice) {
  const Box bounds = lattice.bounds();
  for (int axis = 0; axis < 3; ++axis) {
    const double width = lattice.axes[static_cast<std::size_t>(axis)].median_width();
    if (!(width >= kSpacingRange.min && width <= kSpacingRange.max &&
          bounds.min[axis] >= kCoordinateRange.min && bounds.max[axis] <= kCoordinateRange.max)) {
      refuse(
          image,
          fmt::format("the voxels are {:g} mm long and reach from {} = {:g} to {:g} mm; are they not in mm?",
                      width, "xyz"[axis], bounds.min[axis], bounds.max[axis]));
    }
  }
  try {
    const Grid grid = covering_grid(lattice, {}, {});
    if (!image.summary.resampled || grid.voxel_count() > kMaxRefinedVoxels) return grid;
    Vec3d spacing = grid.spacing;
    for (int axis = 0; axis < 3; ++axis) {
      if (!lattice.is_upright() || lattice.axes[2].direction[axis] != 0) spacing[axis] /= 2;
    }
    return covering_grid(lattice, spacing, {});
  } catch (const InputError&) {
    refuse(image, fmt::format("along the patient's axes it has over {} voxels a side or {} in all; crop it",
                              Phantom::kMaxSide, Phantom::kMaxVoxels));
  }
}

/// From the image's values to the activity of the source's nuclide at the scan, if its time is given. A
/// nuclide that stands in for another shares its biology, but not its decay.
double decay_factor(ActivityImageRecipe& image, const EmissionScan& scan, const ActivityRecipe& recipe,
                    const Nuclide& nuclide, std::optional<double> imaged_half_life) {
  const auto is = [&](Calibrated kind) { return image.calibration && image.calibration->kind == kind; };
  const bool is_total = is(Calibrated::kTotal);
  if (!is_total && image.corrected_to && scan.corrected_to && image.corrected_to != scan.corrected_to)
    refuse(image, "decay_corrected_to disagrees with the header's DecayCorrection");
  const DecayReference reference =
      is(Calibrated::kSuv)
          ? DecayReference::kAdministration
          : image.corrected_to.value_or(
                (is_total ? std::nullopt : scan.corrected_to).value_or(DecayReference::kScan));
  image.summary.moment = image.time ? DecayReference::kScan : reference;
  if (!image.time) {
    if (reference == DecayReference::kAdministration && recipe.integration &&
        *recipe.integration->half_life < (1 - kSameHalfLife) * nuclide.half_life) {
      refuse(image, "the values are corrected to the administration, so an effective half-life needs time_s");
    }
    return 1;
  }
  const double rate = decay_rate(nuclide.half_life);
  if (reference == DecayReference::kAdministration) return std::exp(-rate * *image.time);
  if (!recipe.imaged_nuclide || is_total) return 1;
  if (!imaged_half_life)
    refuse(image,
           fmt::format("neither the library nor the header has the half-life of {}", *recipe.imaged_nuclide));
  return std::exp((decay_rate(*imaged_half_life) - rate) * *image.time);
}

}  // namespace

VoxelEmitter read_activity_image(ActivityImageRecipe& image, const ActivityRecipe& recipe,
                                 const Nuclide& nuclide, Input& input) {
  EmissionScan scan = read_files(image);
  std::ranges::move(scan.warnings, std::back_inserter(input.warnings));
  if (std::filesystem::is_directory(image.path)) image.series = scan.series_uid;
  const Nuclide* imaged = recipe.imaged_nuclide ? find_nuclide(*recipe.imaged_nuclide) : &nuclide;
  const std::optional<double> half_life = imaged != nullptr ? imaged->half_life : scan.half_life;
  check_nuclide(image, scan, recipe.imaged_nuclide.value_or(nuclide.name), half_life);
  if (recipe.check_frame) check_frame(image, scan, input);

  const Lattice& lattice = scan.lattice;
  const auto& [a, b, c] = lattice.axes;
  ActivityImageSummary& summary = image.summary;
  summary.size = vector_cast<int>(Vector3<std::size_t>{a.size(), b.size(), c.size()});
  summary.spacing = {a.median_width(), b.median_width(), c.median_width()};
  summary.resampled = !lattice.is_even() || !lattice.is_upright();
  summary.unit = image.unit.value_or(scan.unit);
  const ActivityUnit unit = resolve_unit(image, scan);
  const Grid grid = choose_emitter_grid(image, lattice);
  const double sum = to_concentrations(scan, unit.per_ml, recipe.negatives, image);
  warn_of_values(image, recipe.negatives, input.warnings);
  const bool is_total = image.calibration && image.calibration->kind == Calibrated::kTotal;
  summary.total = unit.factor * (is_total ? 1 : sum) * decay_factor(image, scan, recipe, nuclide, half_life);
  if (unit.kind == UnitKind::kRelative) summary.total = 1;
  if (!(summary.total >= kStrengthRange.min && summary.total <= kStrengthRange.max)) {
    refuse(image, fmt::format("the total comes to {:g} Bq or decays; expected {:g} to {:g}", summary.total,
                              kStrengthRange.min, kStrengthRange.max));
  }

  // As the density of one material. Oblique overlaps are sampled, so the total is set afterwards.
  const Matter matter{std::move(scan.values), std::vector<std::uint8_t>(lattice.voxel_count())};
  VoxelEmitter emitter{grid, resample(lattice, matter, grid, {0, 0}).density};
  const double scale = summary.total / std::accumulate(emitter.weights.begin(), emitter.weights.end(), 0.0);
  if (!std::isnormal(scale)) refuse(image, "the values are too large or too small to be summed");
  for (float& weight : emitter.weights) weight = static_cast<float>(weight * scale);
  return emitter;
}

}  // namespace voxgray
