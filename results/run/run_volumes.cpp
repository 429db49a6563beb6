#include "results/run/run_volumes.hpp"

#include <fmt/format.h>

#include "core/errors.hpp"
#include "core/jobs.hpp"
#include "formats/dose/egs_dose.hpp"
#include "formats/dose/rtdose.hpp"
#include "formats/image/image_file.hpp"

namespace voxgray {

void check_dicom_bits(std::optional<int> bits) {
  if (bits && *bits != 16 && *bits != 32)
    throw InputError(fmt::format("`dicom_bits` is {}; expected 16 or 32", *bits));
}

std::uintmax_t run_volume_bytes(std::string_view format, std::size_t voxels) {
  constexpr std::uintmax_t kLongestNumber = 15;  // "1.23456789e-17 "
  if (format == "dcm") check_rtdose_size(voxels, 32);
  return 2 * (format == "3ddose" ? kLongestNumber : sizeof(float)) * voxels;
}

void write_run_volumes(const std::filesystem::path& folder, std::string_view format,
                       const RunVolumes& volumes) {
  const std::filesystem::path dose = folder / dose_file_name(format);
  const std::filesystem::path uncertainty = folder / uncertainty_file_name(format);
  if (format == "3ddose") {
    write_3ddose(dose, BinEdges::of(volumes.grid), volumes.dose, volumes.uncertainty);
  } else if (format == "dcm") {
    const DoseReferences shared = completed(volumes.references);
    const auto write = [&](const std::filesystem::path& path, std::span<const float> values,
                           const std::string& unit) {
      write_rtdose(path, volumes.grid, values, unit, shared, volumes.dicom_bits);
    };
    side_by_side({[&] { write(dose, volumes.dose, volumes.dose_unit); },
                  [&] { write(uncertainty, volumes.uncertainty, kUncertaintyUnit); }});
  } else {
    write_image(dose, volumes.grid, volumes.dose, volumes.dose_unit);
    write_image(uncertainty, volumes.grid, volumes.uncertainty, kUncertaintyUnit);
  }
}

}  // namespace voxgray
