#include "results/dose/structured_dose.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/common_bins.hpp"
#include "core/errors.hpp"
#include "formats/dicom/dicom_file.hpp"
#include "formats/structures/dicom_segmentation.hpp"
#include "formats/structures/mask_file.hpp"
#include "formats/structures/structure_set.hpp"
#include "geometry/structure_algebra.hpp"
#include "setup/patient/structure_catalogue.hpp"

namespace voxgray {
namespace {

// For uneven bins: the even voxels across the finest bin, and the most along an axis, which bounds memory.
constexpr double kVoxelsPerBin = 30;
constexpr double kMaxResampledSide = 400;

/// The bins themselves where they are even, and otherwise voxels so fine that few straddle an edge.
Grid even_grid(const BinEdges& bins, bool& resampled) {
  Grid grid;
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<double>& edges = bins.axes[axis];
    const double length = edges.back() - edges.front();
    auto count = static_cast<double>(edges.size() - 1);
    double finest = length, worst = 0;
    for (std::size_t i = 1; i < edges.size(); ++i) {
      finest = std::min(finest, edges[i] - edges[i - 1]);
      worst = std::max(worst, std::abs(edges[i] - edges.front() - static_cast<double>(i) * length / count));
    }
    if (worst > 0.01 * finest) {
      resampled = true;
      count = std::max(count, std::min(std::round(kVoxelsPerBin * length / finest), kMaxResampledSide));
    }
    grid.size[axis] = static_cast<int>(count);
    grid.spacing[axis] = length / count;
    grid.origin[axis] = edges.front() + grid.spacing[axis] / 2;
  }
  return grid;
}

void require_same_patient(const DicomContext& drawn, const DicomContext& dose,
                          const std::filesystem::path& path) {
  const std::string differing = differing_identity(drawn, dose);
  if (differing.empty()) return;
  throw InputError(
      fmt::format("{}: the structures and the dose name different patients, by {}; if they are one "
                  "patient, convert the dose to .nrrd, which names none",
                  path.string(), differing));
}

std::vector<const Roi*> rois_with_volume(const StructureSet& set) {
  std::vector<const Roi*> rois;
  for (const Roi& roi : set.rois) {
    if (roi.no_volume.empty()) rois.push_back(&roi);
  }
  return rois;
}

std::vector<Structure> place_rois(const std::filesystem::path& path, StructureMemory& memory,
                                  const std::string& frame_of_reference_uid, const DicomContext& patient,
                                  std::vector<std::string>& warnings) {
  const StructureSet set = read_structure_set(path);
  require_same_patient(set.patient, patient, path);
  warnings.insert(warnings.end(), set.warnings.begin(), set.warnings.end());
  StructureMemory(memory).foresee(set, rois_with_volume(set));
  std::vector<Structure> structures;
  std::vector<std::string> left_out;
  for (const Roi& roi : set.rois) {
    if (roi.no_volume.empty()) {
      structures.push_back(memory.place(set, roi, frame_of_reference_uid));
    } else {
      left_out.push_back(fmt::format("\"{}\" {}", roi.name, roi.no_volume));
    }
  }
  if (structures.empty())
    throw InputError(fmt::format("{}: no ROI has a volume: {}", set.name, fmt::join(left_out, "; ")));
  if (!left_out.empty())
    warnings.push_back(fmt::format("{}: left out: {}", set.name, fmt::join(left_out, "; ")));
  if (frame_of_reference_uid.empty()) {
    warnings.push_back(
        fmt::format("the dose names no frame of reference, so it is taken to share that of {}", set.name));
  }
  return structures;
}

/// The structures of a mask file. Those that mark no voxel are left out, and named in a warning.
std::vector<Structure> place_segments(const std::filesystem::path& path, StructureMemory& memory,
                                      std::vector<std::string>& warnings) {
  const std::vector<Segment> segments = read_masks(path, warnings);
  std::vector<Structure> structures;
  const auto place = [&](std::size_t i) {
    MaskBox box = segments[i].box();
    if (box.inside.empty()) {
      warnings.push_back(fmt::format("{}: left out: \"{}\" marks no voxel", path.string(), segments[i].name));
    } else {
      structures.push_back(memory.place(segments[i].name, std::move(box), path.string()));
    }
  };
  memory.place_in_turn(segments.size(), place, [&](std::size_t i, StructureMemory& trial) {
    trial.foresee(segments[i].box(), path.string());
  });
  return structures;
}

bool has_contours(const std::filesystem::path& path) {
  return (is_dicom_file(path) || path.extension() == ".dcm") && !is_dicom_segmentation(path);
}

void foresee_file(const std::filesystem::path& path, StructureMemory& trial) {
  if (has_contours(path)) {
    const StructureSet set = read_structure_set(path);
    trial.foresee(set, rois_with_volume(set));
    return;
  }
  std::vector<std::string> given_when_placed;
  for (const Segment& segment : read_masks(path, given_when_placed))
    trial.foresee(segment.box(), path.string());
}

void require_one_on_grid(const std::vector<Structure>& structures, const std::string& source,
                         const std::string& dose) {
  if (std::ranges::any_of(structures, [](const Structure& each) { return !each.voxels.empty(); })) return;
  throw InputError(
      fmt::format("{}: no structure lies on the grid of {}; are they of the same patient?", source, dose));
}

/// Whom a dose belongs to, which its structures must agree with.
struct DoseOwner {
  std::string dose_name, frame_of_reference_uid;
  DicomContext patient;

  void check_mask(const std::filesystem::path& path, std::vector<std::string>& warnings) const {
    require_same_patient(checked_mask_context(path, frame_of_reference_uid, warnings), patient, path);
  }
};

void add_files(std::span<const std::filesystem::path> files, const DoseOwner& owner, StructureMemory& memory,
               StructuredDose& result) {
  std::set<std::string> names;
  const auto place = [&](std::size_t i) {
    const std::filesystem::path& path = files[i];
    std::vector<Structure> found;
    if (has_contours(path)) {
      found = place_rois(path, memory, owner.frame_of_reference_uid, owner.patient, result.warnings);
      // Not so for masks: a file for each organ is usual, and the dose need not reach every organ.
      require_one_on_grid(found, path.string(), owner.dose_name);
    } else {
      owner.check_mask(path, result.warnings);
      found = place_segments(path, memory, result.warnings);
    }
    for (Structure& structure : found) {
      while (!names.insert(structure.name).second) structure.name += fmt::format(" ({})", path.string());
      result.structures.push_back(std::move(structure));
    }
    if (names.size() > Structure::kMaxCount)
      throw InputError(fmt::format("{}: over {} structures in all", path.string(), Structure::kMaxCount));
  };
  memory.place_in_turn(files.size(), place,
                       [&](std::size_t i, StructureMemory& trial) { foresee_file(files[i], trial); });
}

void add_masks(std::span<const MaskCase> masks, const DoseOwner& owner, StructureMemory& memory,
               StructuredDose& result) {
  if (result.structures.size() + masks.size() > Structure::kMaxCount)
    throw InputError(fmt::format("there are over {} structures in all", Structure::kMaxCount));
  const auto place = [&](std::size_t i) {
    const MaskCase& mask = masks[i];
    if (const std::filesystem::path* file = mask.image.file()) owner.check_mask(*file, result.warnings);
    Structure structure = memory.place(mask.name.text, load_mask(mask), mask.image.name());
    if (structure.voxels.empty() && structure.outside_volume == 0) {
      result.warnings.push_back(fmt::format("{}: left out: the mask marks no voxel", mask.image.name()));
    } else {
      result.structures.push_back(std::move(structure));
    }
  };
  memory.place_in_turn(masks.size(), place, [&](std::size_t i, StructureMemory& trial) {
    trial.foresee(load_mask(masks[i]), masks[i].image.name());
  });
}

}  // namespace

StructuredDose place_structures(const DoseMap& dose, std::span<const std::filesystem::path> files,
                                const std::string& frame_of_reference_uid, const DicomContext& patient,
                                std::span<const MaskCase> masks, const StructureChanges& changes) {
  StructuredDose result;
  const Grid grid = result.grid = even_grid(dose.edges, result.resampled);
  const DoseOwner owner{dose.name, frame_of_reference_uid, patient};
  StructureMemory memory(grid, 0, "give fewer structures at a time");
  add_files(files, owner, memory, result);
  add_masks(masks, owner, memory, result);
  const std::string sources = (files.empty() ? masks.front().image.name() : files.front().string()) +
                              (files.size() + masks.size() > 1 ? " and the other files" : "");
  if (result.structures.empty())
    throw InputError(fmt::format("{}: there is no structure, as each mask marks no voxel", sources));
  require_one_on_grid(result.structures, sources, dose.name);
  if (changes.rounded) result.structures = in_whole_voxels(result.structures, *changes.rounded);
  for (Structure& structure : result.structures) {
    if (!changes.displaced.empty()) structure = without_bodies(structure, changes.displaced);
  }
  DoseMap even;
  if (result.resampled) {
    even = average_into(dose, BinEdges::of(grid));
    result.warnings.push_back(fmt::format(
        "{} has uneven bins; its DVHs are of the means over voxels of {:.3g} x {:.3g} x {:.3g} mm", dose.name,
        grid.spacing.x, grid.spacing.y, grid.spacing.z));
  }
  result.dvh = dose_volume_histograms(result.structures, grid, (result.resampled ? even : dose).dose);
  return result;
}

}  // namespace voxgray
