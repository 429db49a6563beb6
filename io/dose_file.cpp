#include "io/dose_file.hpp"

#include <fmt/format.h>

#include <system_error>
#include <utility>

#include "core/errors.hpp"
#include "io/egs_dose.hpp"
#include "io/files.hpp"
#include "io/image_file.hpp"
#include "io/json_node.hpp"
#include "io/output_folder.hpp"
#include "io/run_record.hpp"

namespace voxgray {
namespace {

namespace fs = std::filesystem;

/// The record holds the input, laid out a number to a line.
constexpr std::size_t kMaxRecordBytes = 16 * JsonNode::kMaxBytes;

Image read_bounded_image(const fs::path& path, double max) {
  Image image = read_image(path);
  for (std::size_t voxel = 0; voxel < image.values.size(); ++voxel) {
    if (image.values[voxel] >= 0 && image.values[voxel] <= max) continue;
    const auto [x, y, z] = image.grid.centre(image.grid.cell(voxel));
    throw InputError(
        fmt::format("{}: the voxel at ({:g}, {:g}, {:g}) mm is {:g}; expected a number from 0 to {:g}",
                    path.string(), x, y, z, image.values[voxel], max));
  }
  return image;
}

DoseMap read_dose_image(const fs::path& path) {
  Image image = read_bounded_image(path, DoseMap::kMaxDose);
  return {path.string(), image.unit, BinEdges::of(image.grid), std::move(image.values), {}};
}

JsonNode read_record(const fs::path& folder) {
  const fs::path path = folder / kRunRecordName;
  JsonNode record = JsonNode::parse(read_text(path, kMaxRecordBytes), path.string());
  if (record["format_version"].whole_number(1, UINT32_MAX) > kRunRecordVersion)
    record["format_version"].refuse_unsupported();
  return record;
}

DoseMap read_run(const fs::path& folder, const JsonNode& record, std::string_view format) {
  DoseMap map = read_dose_image(folder / dose_file_name(format));
  map.unit = record["dose_unit"].text();
  const fs::path path = folder / uncertainty_file_name(format);
  Image relative = read_bounded_image(path, DoseMap::kMaxRelativeUncertainty);
  if (BinEdges::of(relative.grid).axes != map.edges.axes) {
    throw InputError(fmt::format("{} is on another grid than {}", path.string(), map.name));
  }
  map.sigma = std::move(relative.values);
  for (std::size_t voxel = 0; voxel < map.sigma.size(); ++voxel) map.sigma[voxel] *= map.dose[voxel];
  return map;
}

}  // namespace

DoseMap read_dose(const fs::path& path) {
  std::error_code reported_on_reading;
  if (fs::is_directory(path, reported_on_reading)) {
    const JsonNode record = read_record(path);
    const JsonNode format = record["formats"].items(1, 100, "formats").front();
    return read_run(path, record, kImageFormats.at(format.choice(kImageFormats)));
  }
  if (path.extension() == ".3ddose") return read_3ddose(path);
  if (path.extension() == ".dcm")
    throw InputError(path.string() + ": DICOM is not supported in this version");
  const fs::path folder = path.parent_path();
  for (const std::string_view format : kImageFormats) {
    if (path.filename() == dose_file_name(format) &&
        fs::exists(folder / kRunRecordName, reported_on_reading) &&
        fs::exists(folder / uncertainty_file_name(format), reported_on_reading)) {
      return read_run(folder, read_record(folder), format);
    }
  }
  return read_dose_image(path);
}

}  // namespace voxgray
