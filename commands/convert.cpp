#include "commands/convert.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "commands/options.hpp"
#include "core/errors.hpp"
#include "core/phases.hpp"
#include "formats/ct/ct_image.hpp"
#include "formats/ct/scan.hpp"
#include "formats/dicom/dicom_file.hpp"
#include "formats/dose/egs_dose.hpp"
#include "formats/files/input_files.hpp"
#include "formats/image/image_file.hpp"
#include "geometry/resample.hpp"
#include "results/folder/output_file.hpp"
#include "results/folder/run_files.hpp"
#include "results/run/run_volumes.hpp"
#include "setup/case/dose_unit.hpp"

namespace voxgray::commands {
namespace {

constexpr const char* kCtUnit = "HU";
constexpr const char* kDensityUnit = "g/cm3";

Image density_image(Scan scan, const std::filesystem::path& path) {
  for (std::size_t voxel = 0; voxel < scan.values.size(); ++voxel) {
    if (scan.values[voxel] > 0 || scan.media[voxel] == 0) continue;
    throw InputError(fmt::format(
        "{}: a density of 0 stands for that of the medium {:?}, which the file does not give; name "
        "its material in an input, and write the densities with \"voxgray check `maps`\"",
        path.string(), scan.medium_names[scan.media[voxel] - 1]));
  }
  const Grid grid = covering_grid(scan.lattice, {}, {});
  const Matter matter{std::move(scan.values), std::move(scan.media)};
  return {grid, resample(scan.lattice, matter, grid, {}).density, kDensityUnit};
}

Volume read_scan_volume(const std::filesystem::path& path, const std::optional<std::string>& series,
                        std::vector<std::string>& warnings) {
  Scan scan = read_scan(path, series);
  warnings.insert(warnings.end(), scan.warnings.begin(), scan.warnings.end());
  Image image = scan.media.empty() ? ct_image(scan) : density_image(std::move(scan), path);
  return {{path.string(), image.unit, BinEdges::of(image.grid), std::move(image.values), {}}, image.grid};
}

/// A CT or a phantom, as opposed to a dose or an image.
bool holds_scan(const std::filesystem::path& path, bool series_is_chosen) {
  std::error_code reported_on_reading;
  if (std::filesystem::is_directory(path, reported_on_reading)) {
    return !std::filesystem::exists(path / kRunRecordName, reported_on_reading) &&
           (series_is_chosen || !is_rtdose_folder(path));
  }
  return is_egsphant(path) ||
         (is_dicom_file(path) && DicomElements::open(path).text(dicom::kModality) == "CT");
}

std::vector<float> relative_uncertainty(const DoseMap& map) {
  std::vector<float> relative(map.sigma.size());
  for (std::size_t bin = 0; bin < relative.size(); ++bin)
    relative[bin] = map.dose[bin] > 0 ? map.sigma[bin] / map.dose[bin] : 1;
  return relative;
}

Volume read_volume(const std::filesystem::path& path, const std::optional<std::string>& series,
                   std::vector<std::string>& warnings) {
  if (holds_scan(path, series.has_value())) return read_scan_volume(path, series, warnings);
  if (series)
    throw InputError(fmt::format("{}: a series can be chosen only in a DICOM folder", path.string()));
  return read_dose_volume(path);
}

Volume uncertainty_of(Volume volume) {
  DoseMap& map = volume.map;
  if (map.sigma.empty()) {
    throw InputError(
        fmt::format("{} has no uncertainty; a run's folder and most .3ddose files have", map.name));
  }
  map.dose = relative_uncertainty(map);
  map.sigma.clear();
  map.unit = kUncertaintyUnit;
  return volume;
}

/// Ties a volume to the patient, study and frame of a DICOM file, and to its plan if it has one.
void adopt_references(Volume& volume, const std::filesystem::path& dicom_file) {
  DoseReferences references = read_dose_references(dicom_file);
  const std::string& frame = references.context.frame_of_reference_uid;
  const std::string& own = volume.map.frame_of_reference_uid;
  if (frame.empty()) throw InputError(fmt::format("{} names no frame of reference", dicom_file.string()));
  if (!own.empty() && own != frame) {
    throw InputError(fmt::format("the frames of reference differ: {} is in {} and {} in {}", volume.map.name,
                                 own, dicom_file.string(), frame));
  }
  if (references.plan.empty() && !own.empty()) references.plan = std::move(volume.references.plan);
  references.quantity = volume.references.quantity;
  references.uncommissioned = volume.references.uncommissioned;
  volume.references = std::move(references);
}

void state_unit(DoseMap& map, const std::string& unit) {
  if (!map.unit.empty() && map.unit != unit) {
    throw InputError(
        fmt::format("`unit` is \"{}\", but {} is in \"{}\"; the option only names a unit, and scales nothing",
                    unit, map.name, map.unit));
  }
  map.unit = unit;
}

void write_volume(const std::filesystem::path& path, const Volume& volume, int dicom_bits) {
  const DoseMap& map = volume.map;
  if (!is_writable_image_name(path)) {
    if (map.unit == kCtUnit || map.unit == kDensityUnit) {
      throw InputError(
          fmt::format("{} is a CT or a phantom, and {} is for doses; expected .nrrd, .nii, .nii.gz or .mha",
                      map.name, path.extension().string()));
    }
    check_range(map, 0, DoseMap::kMaxDose);
  }
  if (path.extension() == ".3ddose")
    return write_3ddose(path, map.edges, map.dose, relative_uncertainty(map));
  const Grid grid = volume.grid ? *volume.grid : map.even_grid();
  if (path.extension() == ".dcm")
    return write_rtdose(path, grid, map.dose, map.unit, volume.references, dicom_bits);
  check_range(map, -DoseMap::kMaxDose, DoseMap::kMaxDose);
  write_image(path, grid, map.dose, map.unit);
}

void check_options(const ConvertOptions& options) {
  const bool dicom = options.output.extension() == ".dcm";
  if (!is_writable_image_name(options.output) && !dicom && options.output.extension() != ".3ddose") {
    throw InputError(fmt::format(
        "{}: unknown format; expected a name that ends in .nrrd, .nii, .nii.gz, .mha, .dcm or .3ddose",
        options.output.string()));
  }
  check_dicom_bits(options.dicom_bits);
  if ((options.dicom_bits || options.like) && !dicom)
    throw InputError(fmt::format("`{}` applies only to .dcm output", options.like ? "like" : "dicom_bits"));
  if (options.unit) choose("unit", *options.unit, kDoseUnitNames);
}

std::vector<std::string> notes_on(const Volume& volume, const std::filesystem::path& output) {
  std::vector<std::string> notes;
  if (!volume.map.sigma.empty() && output.extension() != ".3ddose")
    notes.emplace_back("the uncertainty is not in this file; `uncertainty` writes it to another");
  const bool tied = !volume.references.known_frame().empty() && !volume.references.context.study_uid.empty();
  if (output.extension() == ".dcm" && !tied)
    notes.emplace_back("the RTDOSE is tied to no CT's study; `like` takes that from one of the CT's files");
  return notes;
}

}  // namespace

Converted convert(const ConvertOptions& options, const Callbacks<Converted>& callbacks) {
  const Phase phase("Converting");
  const InputScope inputs;
  check_options(options);
  const auto* file = std::get_if<std::filesystem::path>(&options.input);
  if (file != nullptr) note_input(*file);
  if (file == nullptr && options.series) throw InputError("`series` can be chosen only in a DICOM folder");
  check_output_file(options.output, options.overwrite);

  std::vector<std::string> warnings;
  Converted converted{file != nullptr ? read_volume(*file, options.series, warnings)
                                      : volume_of(std::get<DoseArrays>(options.input)),
                      {}};
  callbacks.warn_of(warnings);
  Volume& volume = converted.volume;
  if (options.uncertainty) volume = uncertainty_of(std::move(volume));
  if (options.unit) state_unit(volume.map, *options.unit);
  if (options.like) adopt_references(volume, *options.like);
  converted.notes = notes_on(volume, options.output);
  publish_file(options.output, options.overwrite, [&](const std::filesystem::path& staged) {
    write_volume(staged, volume, options.dicom_bits.value_or(kDefaultDicomBits));
    callbacks.show(converted);
  });
  return converted;
}

Loaded load_image(const std::filesystem::path& path, const std::optional<std::string>& series,
                  const Callbacks<Loaded>& callbacks) {
  const InputScope inputs;
  std::vector<std::string> warnings;
  Volume volume = read_volume(path, series, warnings);
  callbacks.warn_of(warnings);
  DoseMap& map = volume.map;
  const Grid grid = volume.grid ? *volume.grid : map.even_grid();
  std::vector<float> uncertainty = relative_uncertainty(map);
  return {{grid, std::move(map.dose), map.unit}, std::move(uncertainty)};
}

}  // namespace voxgray::commands
