#include "setup/sources/plan/planned_densities.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <string>
#include <vector>

#include "core/errors.hpp"
#include "formats/dicom/dicom_folder.hpp"
#include "formats/files/input_files.hpp"
#include "formats/structures/structure_set.hpp"

namespace voxgray {
namespace {

namespace fs = std::filesystem;

/// The files in the CT's folder, and those beside the plan.
std::vector<fs::path> files_of_export(const ImageSource& ct, const fs::path& plan) {
  const bool is_folder = ct.file() != nullptr && fs::is_directory(*ct.file());
  std::vector<fs::path> files = is_folder ? list_dicom_files(*ct.file()) : std::vector<fs::path>();
  const fs::path folder = fs::absolute(plan).parent_path();
  std::error_code ignored;
  if (is_folder && fs::equivalent(folder, *ct.file(), ignored)) return files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.is_regular_file(ignored)) files.push_back(entry.path());
  }
  return files;
}

bool is_dicom_object(const fs::path& path, const std::string& uid) try {
  return is_dicom_file(path) && DicomElements::open(path).text(dicom::kSopInstanceUid) == uid;
} catch (const InputError&) {
  return false;  // a stray file that cannot be read is no concern of this run
}

}  // namespace

void check_planned_densities(const PlanFindings& plan, const PatientCase& patient, Warnings& warnings) {
  const bool has_rtstruct = patient.structures && patient.structures->rtstruct;
  if (plan.structure_set_uid.empty() || patient.image_phantom() == nullptr || has_rtstruct) return;
  const Glance glance;  // none of these files is an input
  for (const fs::path& path : files_of_export(patient.image_phantom()->image, plan.resolved.path)) {
    if (!is_dicom_object(path, plan.structure_set_uid)) continue;
    for (const Roi& roi : read_structure_set(path).rois) {
      if (!roi.properties.stated() || roi.type == "BOLUS") continue;  // a plan's boluses have their own check
      warnings.doubt("planned_densities",
                     fmt::format("{}: the plan's structure set, {}, assigns a density to {:?}, which the "
                                 "phantom lacks; give that file as structures.rtstruct",
                                 plan.resolved.path.string(), path.string(), roi.name));
      return;
    }
  }
}

}  // namespace voxgray
