#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/ct/exposure.hpp"
#include "formats/dicom/dicom_context.hpp"
#include "geometry/matter.hpp"
#include "geometry/phantom.hpp"
#include "geometry/structure.hpp"
#include "geometry/tissue_shares.hpp"
#include "setup/case/case.hpp"
#include "setup/case/warnings.hpp"
#include "setup/patient/source_needs.hpp"

/// A patient that has been set up: the phantom, the structures, and what was found in making them.
namespace voxgray {

/// What was read from a CT, a label map or a map of densities.
struct CtSummary {
  Index3 size;    // in the file's order
  Vec3d spacing;  // likewise; the median of uneven voxels
  bool even = true, upright = true;
  double min = 0, max = 0, mean = 0;  // of the file's values, padding included
  double mass = 0;                    // g, of the whole CT
  std::string calibration_name{};     // empty unless the values are CT numbers
};

/// What the structures did to the phantom's mass, in g.
struct MassChanges {
  double cleared = 0;     // taken away
  double overridden = 0;  // the net gain
};

/// A couch, a bolus or a fixation mask of the RTSTRUCT. What set-up does with it depends on the sources.
struct DeviceRoi {
  std::string name, type;
  int number = 0;
  bool is_filled = false;    // it was given a density
  bool follows_use = false;  // it is given a density, or is kept from clearing, only if the sources use it
};

/// What was found in making the phantom, for the record and for the checks of the sources.
struct PatientFindings {
  std::optional<CtSummary> ct;
  std::optional<DicomContext> dicom;     // of a DICOM CT
  std::vector<SliceExposure> exposures;  // of its slices
  MassChanges mass;

  std::string structure_set_uid;       // the RTSTRUCT's SOPInstanceUID
  std::string structure_set_frame;     // the frame of reference that all its ROIs share; else empty
  std::vector<OverrideCase> assigned;  // by its physical properties, in the order of their use
  std::vector<int> filled_rois;        // the numbers of its ROIs that were given a density, by it or the case
  std::vector<DeviceRoi> devices;

  /// The whole CT on coarse voxels, in g/cm³, cleared and overridden as the phantom is. Empty without a crop.
  Grid uncropped_grid;
  std::vector<float> uncropped;
  /// For each voxel of the phantom, the g/cm³ that clearing took and no override gave back. Empty without
  /// clearing.
  std::vector<float> cleared;
};

/// The large parts are shared, so that problems and results can point to them without a copy.
struct Patient {
  /// With nothing left to a default, to a calibration's file or to the library of materials.
  PatientCase resolved;
  std::shared_ptr<const Phantom> phantom;
  std::vector<Material> materials;                           // those that fill a voxel
  std::vector<MaterialShare> shares;                         // of each of those
  std::shared_ptr<const std::vector<Structure>> structures;  // those that are scored
  /// The same as they were drawn. They differ only if the sources need whole voxels, or displace tissue.
  std::shared_ptr<const std::vector<Structure>> drawn_structures;
  std::vector<double> structure_masses;  // g, of the part of each within the phantom
  /// What seeds and applicators leave of the voxels that they reach into. The structures have lost the rest.
  std::vector<TissueShare> displaced;
  PatientFindings findings;
  SourceNeeds needs;  // of the sources that it was set up for
  Warnings warnings;  // of its own set-up, with which those of any sources begin
};

/// Makes the phantom and the structures. It reads each large file when it needs it, and drops it after.
/// Throws InputError.
Patient set_up_patient(const Case& asked, const SourceNeeds& needs);

/// The same patient, with its structures in whole voxels or as they were drawn, as other sources need them.
std::shared_ptr<const Patient> with_structures_for(std::shared_ptr<const Patient> patient,
                                                   const SourceNeeds& needs);

/// The same patient, without the parts of its structures that seeds and applicators take up.
std::shared_ptr<const Patient> with_tissue_alone(std::shared_ptr<const Patient> patient,
                                                 std::span<const TissueShare> shares);

}  // namespace voxgray
