#include "formats/ct/scan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/errors.hpp"
#include "core/phases.hpp"
#include "formats/dicom/dicom_file.hpp"
#include "formats/image/image_file.hpp"

namespace voxgray {
namespace {

Scan read_any(const std::filesystem::path& path, const std::optional<std::string>& series,
              std::span<const std::filesystem::path> referring, const ScanRules& rules) {
  const std::string name = path.string();
  std::error_code ignored;  // opening it as a file gives the reason
  if (std::filesystem::is_directory(path, ignored) || is_dicom_file(path))
    return read_dicom_series(path, series, referring, rules);
  if (series) throw InputError(fmt::format("{}: a series can be chosen only in a DICOM folder", name));
  if (is_egsphant(path)) return read_egsphant(path);
  return scan_of_image(read_stored_image(path), name);
}

}  // namespace

void ValueSummary::add(std::span<const float> values) {
  ValueSummary part;
  for (const double value : values) {
    if (!std::isnan(value)) part = {std::min(part.min, value), std::max(part.max, value), part.sum + value};
  }
  add(part);
}

void ValueSummary::add(const ValueSummary& other) {
  *this = {std::min(min, other.min), std::max(max, other.max), sum + other.sum};
}

bool is_egsphant(const std::filesystem::path& path) {
  const std::string name = path.string();
  std::error_code ignored;
  return (name.ends_with(".egsphant") || name.ends_with(".egsphant.gz")) &&
         !std::filesystem::is_directory(path, ignored);
}

void check_axes(const Lattice& lattice, const std::string& name) {
  if (!(std::abs(lattice.determinant()) > 0.1))
    throw InputError(fmt::format("{}: the image's three axes lie nearly in one plane", name));
}

Scan scan_of_image(StoredImage image, const std::string& name) {
  if (image.size.z == 1)
    throw InputError(fmt::format("{}: the image is a single slice; expected a whole CT", name));
  if (!image.unit.empty() && image.unit != "HU")
    throw InputError(fmt::format("{}: the values are in {:?}; expected CT numbers", name, image.unit));
  Scan scan;
  scan.lattice = Lattice::even(image.origin, image.steps, image.size);
  check_axes(scan.lattice, name);
  scan.values = std::move(image.values);
  scan.summary.add(scan.values);
  if (!std::isfinite(scan.summary.min) || !std::isfinite(scan.summary.max)) {
    throw InputError(fmt::format("{}: a voxel is infinite, or all are NaN; expected CT numbers", name));
  }
  return scan;
}

Scan read_scan(const std::filesystem::path& path, const std::optional<std::string>& series,
               std::span<const std::filesystem::path> referring, const ScanRules& rules) {
  const Phase phase("Reading the CT");
  Scan scan = read_any(path, series, referring, rules);
  check_axes(scan.lattice, path.string());
  return scan;
}

}  // namespace voxgray
