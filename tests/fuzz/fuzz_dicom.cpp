#include "tests/fuzz/fuzz_dicom.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "formats/brachy/brachy_plan.hpp"
#include "formats/ct/scan.hpp"
#include "formats/dicom/dicom_clues.hpp"
#include "formats/dicom/dicom_file.hpp"
#include "formats/dose/rtdose.hpp"
#include "formats/registration/dicom_registration_file.hpp"
#include "formats/structures/dicom_segmentation.hpp"
#include "formats/structures/structure_set.hpp"
#include "geometry/limits.hpp"
#include "setup/patient/assigned_fill.hpp"

namespace voxgray {
namespace {

void require_of_dicom(bool holds) {
  if (!holds) throw std::logic_error("a DICOM reader accepted what it must not");
}

void fuzz_segmentation(const std::filesystem::path& path) {
  const DicomSegmentation segmentation(path);
  for (std::size_t i = 0; i < segmentation.segments().size(); ++i) {
    const auto [lattice, inside] = segmentation.mask(i);
    require_of_dicom(inside.empty() || inside.size() == lattice.voxel_count());
    require_of_dicom(std::ranges::all_of(inside, [](float share) { return share >= 0 && share <= 1; }));
  }
}

void fuzz_structure_set(const std::filesystem::path& path) {
  const Grid grid{{4, 4, 4}, {5, 5, 5}, {0, 0, 0}};
  const StructureSet set = read_structure_set(path);
  for (const Roi& roi : set.rois) {
    if (!roi.no_volume.empty()) continue;
    const Structure structure = structure_from_roi(set, roi, grid, "");
    require_of_dicom(
        std::ranges::all_of(structure.fractions, [](float share) { return share > 0 && share <= 1; }));
    if (!roi.properties.stated()) continue;
    const std::vector<MaterialCase> own_materials;
    const PhantomRules rules;
    MaterialList materials(own_materials, rules);
    const double density = assigned_fill(roi, materials).density;
    require_of_dicom(density >= kDensityRange.min && density <= kDensityRange.max);
  }
}

void fuzz_brachy_plan(const DicomElements& file) {
  for (const ApplicationSetup& setup : read_brachy_plan(file).setups) {
    for (const BrachyChannel& channel : setup.channels) {
      for (const auto& [position, direction, seconds] : channel.stops)
        require_of_dicom(std::isfinite(norm(position) + seconds) && (!direction || norm(*direction) > 0));
    }
  }
}

}  // namespace

void fuzz_dicom_file(const std::filesystem::path& path) {
  SeriesClues().add(path);
  const DicomElements file = DicomElements::open(path);
  require_of_dicom(file.utf8({0x0010, 0x0010, "PatientName"}).find('\033') == std::string::npos);
  const std::string modality = file.text(dicom::kModality);
  if (modality == "RTSTRUCT") {
    fuzz_structure_set(path);
    return;
  }
  if (is_brachy_plan(file)) {
    fuzz_brachy_plan(file);
    return;
  }
  if (modality == "REG") {
    static_cast<void>(read_dicom_registration(path).between("", ""));
    return;
  }
  // A large image is slow, and no fault.
  if (file.frame_count() * file.word(dicom::kRows) * file.word(dicom::kColumns) > 100'000) return;
  if (modality == "SEG") {
    fuzz_segmentation(path);
  } else if (modality == "CT") {
    const Scan scan = read_dicom_series(path, std::nullopt);
    require_of_dicom(scan.values.size() == scan.lattice.voxel_count() && std::isfinite(scan.summary.sum));
  } else {
    const Image dose = read_rtdose(path).image;
    require_of_dicom(dose.values.size() == dose.grid.voxel_count());
    require_of_dicom(std::ranges::all_of(dose.values, [](float value) { return std::isfinite(value); }));
  }
}

}  // namespace voxgray
