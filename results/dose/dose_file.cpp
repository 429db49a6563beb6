#include "results/dose/dose_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <system_error>
#include <utility>

#include "core/errors.hpp"
#include "core/names.hpp"
#include "formats/dicom/dicom_file.hpp"
#include "formats/dose/egs_dose.hpp"
#include "formats/files/files.hpp"
#include "formats/image/image_file.hpp"
#include "formats/text/json_node.hpp"
#include "results/folder/run_files.hpp"
#include "results/run/run_record.hpp"
#include "results/run/run_volumes.hpp"

namespace voxgray {
namespace {

namespace fs = std::filesystem;

/// The record holds the input, laid out a number to a line.
constexpr std::size_t kMaxRecordBytes = 16 * JsonNode::kMaxBytes;

Volume volume_of(const fs::path& path, Image image, DoseReferences references) {
  DoseMap map{path.string(),           image.unit, BinEdges::of(image.grid),
              std::move(image.values), {},         references.known_frame()};
  return {std::move(map), image.grid, std::move(references)};
}

Volume read_dicom_dose(const fs::path& path) {
  auto [image, references] = read_rtdose(path);
  return volume_of(path, std::move(image), std::move(references));
}

Volume read_file(const fs::path& path) {
  if (path.extension() == ".3ddose" || path.string().ends_with(".3ddose.gz")) return {read_3ddose(path)};
  if (is_image_name(path)) return volume_of(path, read_image(path), {});
  if (path.extension() != ".dcm" && !is_dicom_file(path)) {
    throw InputError(
        fmt::format("{}: unknown format; expected DICOM, or a name that ends in .nrrd, .nhdr, .nii, .nii.gz, "
                    ".mha, .mhd, .3ddose or .3ddose.gz",
                    path.string()));
  }
  return read_dicom_dose(path);
}

struct ParsedRecord {
  RecordFile file;
  JsonNode fields;
};

ParsedRecord read_record(const fs::path& folder) {
  const fs::path path = folder / kRunRecordName;
  std::string text = read_text(path, kMaxRecordBytes);
  const JsonNode fields = JsonNode::parse(text, path.string());
  if (fields["format_version"].whole_number(1, UINT32_MAX) > kRunRecordVersion)
    fields["format_version"].refuse_unsupported();
  return {{path, std::move(text)}, fields};
}

bool is_of_uncommissioned_linac(const JsonNode& record) {
  // In a mixture, each source has its own plan.
  if (record["sources"].present()) {
    return std::ranges::any_of(record["sources"].items(0, JsonNode::kMaxBytes, "sources"),
                               is_of_uncommissioned_linac);
  }
  const JsonNode plan = record["plan"];
  if (!plan.present() || plan["brachytherapy"].present()) return false;
  if (plan["commissioned"].present()) return !plan["commissioned"].flag();
  // A record of version 0.1.0 says so only in a warning.
  return std::ranges::any_of(record["warnings"].items(0, JsonNode::kMaxBytes, "warnings"),
                             [](const JsonNode& warning) {
                               return warning.text().find("is not commissioned") != std::string::npos;
                             });
}

/// A run's dose, or a part of it, in one of its formats, with the uncertainty beside it and what the record
/// says of both.
Volume read_run(const ParsedRecord& parsed, std::string_view format,
                std::optional<DosePart> part = std::nullopt) {
  const fs::path folder = parsed.file.path.parent_path();
  const JsonNode& record = parsed.fields;
  const std::vector<std::string> names = run_volume_names(format, part);
  Volume volume = read_file(folder / names.front());
  volume.record = parsed.file;
  DoseMap& map = volume.map;
  map.unit = record["dose_unit"].text();
  if (const JsonNode quantity = record["dose_quantity"]; quantity.present())
    volume.references.quantity = quantity.text();
  volume.references.uncommissioned = is_of_uncommissioned_linac(record);
  if (const JsonNode frame = record["frame_of_reference_uid"]; frame.is_text()) {
    map.frame_of_reference_uid = volume.references.context.frame_of_reference_uid = frame.text();
  }
  if (part) volume.references.quantity = part_quantity(*part, volume.references.quantity);
  if (part == DosePart::kAlpha) {
    // Only its rounding is uncertain. With no uncertainty at all, its roughness would be taken for noise.
    map.sigma = map.dose;
    for (float& sigma : map.sigma) sigma *= std::numeric_limits<float>::epsilon();
  }
  if (names.size() == 1) return volume;
  DoseMap relative = read_file(folder / names.back()).map;
  check_range(relative, 0, DoseMap::kMaxRelativeUncertainty);
  if (relative.edges.axes != map.edges.axes)
    throw InputError(fmt::format("{} is on another grid than {}", relative.name, map.name));
  map.sigma = std::move(relative.dose);
  for (std::size_t voxel = 0; voxel < map.sigma.size(); ++voxel) map.sigma[voxel] *= map.dose[voxel];
  return volume;
}

/// A file that was put there later, in another format or as another part, is not the run's.
bool was_written(const JsonNode& record, std::string_view format, std::optional<DosePart> part) {
  if (part && !(record["parts"].present() && record["parts"][name_of(kDosePartNames, *part)].present()))
    return false;
  return std::ranges::any_of(record["formats"].items(1, 100, "formats"),
                             [&](const JsonNode& written) { return written.text() == format; });
}

/// The images come first in kRunFormats, and round nothing.
std::string_view best_format(const JsonNode& record) {
  std::size_t best = kRunFormats.size();
  for (const JsonNode& format : record["formats"].items(1, 100, "formats"))
    best = std::min<std::size_t>(best, format.choice(kRunFormats));
  return kRunFormats.at(best);
}

/// Which of kEffectStems a file is, if the run in its folder wrote it.
std::optional<std::string_view> effect_stem_of(const fs::path& path) {
  const std::string name = path.filename().string();
  const auto* stem = std::ranges::find(kEffectStems, name.substr(0, name.find('.')));
  if (stem == kEffectStems.end() || std::ranges::count(files_of_run(path.parent_path()), name) == 0)
    return std::nullopt;
  return *stem;
}

/// A run's effective dose, with what the run says of its absorbed dose. The RBE weights only what has no
/// noise. A BED is at most quadratic in the dose, so its relative noise is at most twice the dose's, and is
/// taken as that.
Volume read_effect(const fs::path& path, std::string_view stem) {
  const ParsedRecord record = read_record(path.parent_path());
  Volume volume = read_run(record, best_format(record.fields));
  DoseMap effect = read_file(path).map;
  DoseMap& map = volume.map;
  if (effect.dose.size() != map.dose.size())
    throw InputError(fmt::format("{} is on another grid than {}", effect.name, map.name));
  if (stem != "rbe_weighted") {
    for (std::size_t voxel = 0; voxel < map.sigma.size(); ++voxel) {
      if (map.dose[voxel] > 0)
        map.sigma[voxel] = 2 * effect.dose[voxel] * (map.sigma[voxel] / map.dose[voxel]);
    }
  }
  map.name = std::move(effect.name);
  map.unit = std::move(effect.unit);
  map.dose = std::move(effect.dose);
  return volume;
}

}  // namespace

Volume read_dose_volume(const fs::path& path) {
  std::error_code reported_on_reading;
  if (fs::is_directory(path, reported_on_reading)) {
    if (!fs::exists(path / kRunRecordName, reported_on_reading) && is_rtdose_folder(path))
      return read_dicom_dose(path);
    const ParsedRecord record = read_record(path);
    return read_run(record, best_format(record.fields));
  }
  if (const std::optional<std::string_view> stem = effect_stem_of(path)) return read_effect(path, *stem);
  const fs::path folder = path.parent_path();
  for (const std::optional<DosePart> part : kWholeAndParts) {
    for (const std::string_view format : kRunFormats) {
      if (path.filename() != dose_file_name(format, part) ||
          !fs::exists(folder / kRunRecordName, reported_on_reading) ||
          !fs::exists(folder / run_volume_names(format, part).back(), reported_on_reading))
        continue;
      const ParsedRecord record = read_record(folder);
      if (was_written(record.fields, format, part)) return read_run(record, format, part);
    }
  }
  return read_file(path);
}

}  // namespace voxgray
