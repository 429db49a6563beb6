#pragma once

#include <vector>

#include "setup/patient/phantom_edits.hpp"

/// A device is a ROI of an RTSTRUCT that stands for a couch, a bolus or a fixation mask. A planner often
/// draws one where the CT shows air, or beyond the CT, and the beam is attenuated only if it is given a
/// density. All functions throw InputError.
namespace voxgray {

/// A bolus belongs to the beams that name it, and a structure set may hold those of other plans.
bool is_bolus_of_other_beams(const Roi& roi, const SourceNeeds& needs);

/// Whether the ROI is a device that lies in the way of these sources.
bool is_device_in_use(const Roi& roi, const SourceNeeds& needs);

/// Adds air around the CT, to hold the devices and the body that are given a density.
void make_room_for_devices(const PhantomEdits& edits, const StructureCatalogue& catalogue,
                           const ImagePhantom& ct, MaterialList& materials, Draft& draft);

/// Raises a doubt for a bolus or a couch that holds nothing but air in the edited draft.
void check_devices_have_mass(const PhantomEdits& edits, PlacedStructures& placed, const SourceNeeds& needs,
                             const MaterialList& materials, const Draft& draft, Warnings& warnings);

std::vector<DeviceRoi> list_devices(const StructureSet& set, const PhantomEdits& edits);

/// Refuses other sources than those that the patient was set up for, if they would have given it another
/// phantom, or need a check of a device that was not made.
void check_devices_suit(const Patient& patient, const SourceNeeds& needs, const std::string& case_name);

}  // namespace voxgray
