#include "setup/patient/ct_phantom.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <utility>

#include "core/errors.hpp"
#include "core/large_arrays.hpp"
#include "core/parallel.hpp"
#include "core/suggestion.hpp"
#include "formats/ct/scan.hpp"
#include "geometry/limits.hpp"
#include "geometry/resample.hpp"
#include "setup/patient/ct_calibration.hpp"
#include "setup/patient/ct_numbers.hpp"
#include "setup/patient/mapped_matter.hpp"

namespace voxgray {
namespace {

Scan load_scan(const ImagePhantom& asked, const std::optional<std::filesystem::path>& rtstruct,
               const PatientContext& context, Warnings& warnings) {
  if (const StoredImage* array = asked.image.array()) {
    if (asked.series)
      throw InputError(fmt::format("{}: a series can be chosen only in a DICOM folder", asked.image.name()));
    return scan_of_image(*array, asked.image.name());
  }
  std::vector<std::filesystem::path> referring = context.needs.ct_referrers;
  if (rtstruct) referring.insert(referring.begin(), *rtstruct);
  Scan scan = read_scan(*asked.image.file(), asked.series, referring,
                        {&warnings.doubts, context.rules.reads_ct_as_first_release});
  warnings.add(scan.warnings);
  return scan;
}

/// Turns the scan's CT numbers into densities in place, and so leaves it without values.
Matter calibrate(Scan& scan, const std::string& ct_name, const CtCalibration& calibration, Fill padding) {
  const Calibration::Point first = calibration.table.points.front();
  Matter matter{std::move(scan.values), large_vector<std::uint8_t>(scan.lattice.voxel_count())};
  const std::size_t slices = scan.lattice.axes[2].size();
  const std::size_t pixels = matter.density.size() / slices;
  std::atomic<std::size_t> below = 0;
  for_each_in_parallel(slices, [&](std::size_t slice) {
    // Neighbours often have one number, as in air and padding, so the last look-up is kept.
    float known = std::numeric_limits<float>::quiet_NaN();
    Fill fill;
    std::size_t low = 0;
    for (std::size_t i = slice * pixels; i < (slice + 1) * pixels; ++i) {
      const float number = matter.density[i];
      if (number != known) fill = std::isnan(number) ? padding : calibration.table.fill(number);
      known = number;
      low += number < first.ct_number ? 1 : 0;
      matter.set(i, fill);
    }
    below += low;
  });
  if (below > 0 && first.density > kMaxGasDensity) {
    throw InputError(
        fmt::format("{}: {} voxels are below {:g} HU, where the calibration ({}) begins with {:g} g/cm3; "
                    "expected a row for air",
                    ct_name, below.load(), first.ct_number, calibration.name, first.density));
  }
  return matter;
}

/// The same, with a guess for the metal that the calibration does not cover.
Matter matter_from_numbers(Scan& scan, const UncalibratedVoxels& uncalibrated, Fill padding,
                           const PhantomRules& rules, MaterialList& materials) {
  const std::vector<MetalVoxel> metal =
      rules.guesses_metals ? guess_metals(scan, uncalibrated) : std::vector<MetalVoxel>();
  Matter matter = calibrate(scan, uncalibrated.ct_name, uncalibrated.calibration, padding);
  for (const auto& [voxel, name] : metal) matter.set(voxel, materials.fill(name, uncalibrated.ct_name));
  return matter;
}

/// The material for each medium of an .egsphant file: the one that the case gives, else the one of the same
/// name. A medium's name says nothing certain of its composition, so no other is guessed. A medium that fills
/// no voxel needs none.
std::map<std::string, Name> match_media(const ImagePhantom& asked, const Scan& scan,
                                        const MaterialList& materials) {
  const std::vector<std::string_view> names(scan.medium_names.begin(), scan.medium_names.end());
  for (const auto& [medium, material] : asked.media) {
    if (std::ranges::count(names, medium) > 0) continue;
    throw InputError(fmt::format("{} (set to {}) is not a key here; expected {}", material.quote.where,
                                 material.quote.value, list_choices(names, medium)));
  }
  std::vector<bool> used(names.size() + 1);
  for (const std::uint8_t medium : scan.media) used[medium] = true;
  std::map<std::string, Name> media = asked.media;
  std::vector<std::string> unknown;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string& name = scan.medium_names[i];
    if (materials.find(name) != nullptr) media.try_emplace(name, Name{name, asked.media_quote});
    if (used[i + 1] && !media.contains(name)) unknown.push_back(fmt::format("{:?}", name));
  }
  if (!unknown.empty()) {
    asked.media_quote.fail(
        fmt::format("a material for each medium of {}, as in {{{}: \"water\"}}; there is none for {}",
                    asked.image.name(), unknown.front(), fmt::join(unknown, ", ")));
  }
  return media;
}

/// Takes the densities and the media out of the scan of an .egsphant file. Its vacuum becomes the thinnest
/// air that there can be.
Matter matter_from_media(Scan& scan, const std::map<std::string, Name>& media, Fill air,
                         MaterialList& materials) {
  std::vector<int> material_of_medium{air.material};
  for (const std::string& name : scan.medium_names) {
    const auto found = media.find(name);
    material_of_medium.push_back(
        found == media.end() ? -1 : materials.name(found->second.text, found->second.quote.where));
  }
  Matter matter{std::move(scan.values), std::move(scan.media)};
  for (std::size_t i = 0; i < matter.material.size(); ++i) {
    const int material = material_of_medium[matter.material[i]];
    const bool is_vacuum = matter.material[i] == 0;
    double density = is_vacuum ? kDensityRange.min : matter.density[i];
    // EGSnrc gives a region whose density is zero that of its medium.
    if (density == 0) density = materials[material].density;
    matter.set(i, {material, std::max(density, kDensityRange.min)});
  }
  return matter;
}

CtSummary summarize(const Scan& scan, const Matter& matter) {
  const Lattice& lattice = scan.lattice;
  const auto& [a, b, c] = lattice.axes;
  return {vector_cast<int>(Vector3<std::size_t>{a.size(), b.size(), c.size()}),
          {a.median_width(), b.median_width(), c.median_width()},
          lattice.is_even(),
          lattice.is_upright(),
          scan.summary.min,
          scan.summary.max,
          scan.summary.sum / static_cast<double>(lattice.voxel_count()),
          lattice_mass(lattice, matter)};
}

/// The grid that covers the CT within its crop, and has a voxel on the wanted centre.
Grid grid_through_centre(const ImagePhantom& ct, const Lattice& lattice) {
  constexpr double kRounding = 1e-3;  // of a voxel
  Grid grid = covering_grid(lattice, ct.spacing, ct.crop);
  const Box bounds = lattice.bounds();
  for (int axis = 0; axis < 3; ++axis) {
    const double low = std::max(bounds.min[axis], ct.crop ? ct.crop->min[axis] : -HUGE_VAL);
    const double high = std::min(bounds.max[axis], ct.crop ? ct.crop->max[axis] : HUGE_VAL);
    const double centre = (*ct.voxel_centre)[axis], step = (*ct.spacing)[axis];
    const double first = std::floor((low - centre) / step + 0.5 + kRounding);
    const double end = std::ceil((high - centre) / step + 0.5 - kRounding);
    grid.size[axis] = static_cast<int>(std::clamp<double>(end - first, 1, Phantom::kMaxSide));
    grid.spacing[axis] = step;
    grid.origin[axis] = centre + first * step;
  }
  return grid;
}

Grid choose_grid(const ImagePhantom& ct, const Lattice& lattice) {
  try {
    const Grid grid =
        ct.voxel_centre ? grid_through_centre(ct, lattice) : covering_grid(lattice, ct.spacing, ct.crop);
    for (int axis = 0; axis < 3; ++axis) {
      if (grid.spacing[axis] >= kSpacingRange.min && grid.spacing[axis] <= kSpacingRange.max &&
          std::abs(grid.origin[axis]) <= kCoordinateRange.max) {
        continue;
      }
      throw InputError(
          fmt::format("the voxels are {:g} mm long and begin at {} = {:g} mm; is the CT not in mm?",
                      grid.spacing[axis], "xyz"[axis], grid.origin[axis]));
    }
    return grid;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", ct.where, error.what()));
  }
}

/// A coarse grid over the whole CT, on which the sources' checks see what a crop has cut out of a beam's
/// path. Its voxels are about 4 mm long, but there are 64 to 256 along each axis. The walls of the cropped
/// phantom lie on theirs, so that no voxel is partly cut.
Grid grid_around_crop(const Grid& phantom, const Lattice& lattice) {
  const Box whole = lattice.bounds();
  Grid grid;
  for (int axis = 0; axis < 3; ++axis) {
    const double length = whole.max[axis] - whole.min[axis];
    const double wanted = std::max(std::min(4.0, length / 64), length / 256);
    const double kept = phantom.size[axis] * phantom.spacing[axis];
    const double step = std::max(kept / std::ceil(kept / wanted), wanted / 2);
    const double wall = phantom.min_corner()[axis];
    const double start = wall - step * std::ceil((wall - whole.min[axis]) / step);
    grid.size[axis] = static_cast<int>(std::ceil((whole.max[axis] - start) / step));
    grid.spacing[axis] = step;
    grid.origin[axis] = start + step / 2;
  }
  return grid;
}

/// Puts the matter of a scan's own lattice on the draft's grid.
void resample_onto(Draft& draft, const Scan& scan, const Matter& matter, const ImagePhantom& asked,
                   Fill air) {
  draft.findings.ct = summarize(scan, matter);
  draft.matter = resample(scan.lattice, matter, draft.grid, air);
  if (asked.crop) {
    draft.findings.uncropped_grid = grid_around_crop(draft.grid, scan.lattice);
    draft.uncropped = resample(scan.lattice, matter, draft.findings.uncropped_grid, air);
  }
}

CtDraft draft_from_map(const ImagePhantom& asked, Fill air, MaterialList& materials, Warnings& warnings) {
  MappedMatter mapped = read_mapped_matter(asked, materials, warnings);
  CtDraft made{{}, asked};
  made.resolved.tissues = std::move(mapped.resolved);
  made.draft.grid = choose_grid(asked, mapped.scan.lattice);
  resample_onto(made.draft, mapped.scan, mapped.matter, asked, air);
  return made;
}

}  // namespace

CtDraft draft_phantom(const ImagePhantom& asked, const std::optional<std::filesystem::path>& rtstruct,
                      const PatientContext& context, MaterialList& materials, Warnings& warnings) {
  const Fill air = materials.fill("air", asked.where);
  if (!asked.is_ct()) return draft_from_map(asked, air, materials, warnings);
  const bool has_ct_numbers = asked.image.file() == nullptr || !is_egsphant(*asked.image.file());
  std::optional<CtCalibration> calibration;
  if (has_ct_numbers) calibration = set_up_calibration(asked.calibration, context.rules, materials, warnings);

  Scan scan = load_scan(asked, rtstruct, context, warnings);
  ImagePhantom resolved = asked;
  if (scan.dicom) resolved.series = scan.series_uid;
  Draft draft;
  draft.grid = choose_grid(asked, scan.lattice);
  Matter matter;
  if (calibration) {
    check_ct_numbers(scan, asked.image.name(), calibration->table, warnings);
    draft.uncalibrated = find_uncalibrated(scan, asked.image.name(), *calibration);
    matter = matter_from_numbers(scan, *draft.uncalibrated, air, context.rules, materials);
    resolved.calibration = resolved_calibration(calibration->table, materials);
  } else {
    resolved.media = match_media(asked, scan, materials);
    matter = matter_from_media(scan, resolved.media, air, materials);
  }

  resample_onto(draft, scan, matter, asked, air);
  if (calibration) draft.findings.ct->calibration_name = calibration->name;
  draft.findings.dicom = scan.dicom;
  draft.findings.exposures = std::move(scan.exposures);
  draft.slice_positions = std::move(scan.slice_positions);
  return {std::move(draft), std::move(resolved)};
}

}  // namespace voxgray
