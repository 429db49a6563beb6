#include "setup/patient/devices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"
#include "geometry/contours.hpp"
#include "geometry/limits.hpp"

namespace voxgray {
namespace {

/// In g/cm³. The foam within a couch is denser than this, and air is not.
constexpr double kLeastSupportDensity = kMaxGasDensity / 5;

bool is_left_off(std::string_view type, int number, const SourceNeeds& needs) {
  return type == "BOLUS" && needs.bolus_rois && std::ranges::count(*needs.bolus_rois, number) == 0;
}

/// Whether these sources need a device of that type to have a mass. A plan checks its boluses itself.
bool needs_mass(std::string_view type, const SourceNeeds& needs) {
  return needs.from_outside && type != "FIXATION" && !(type == "BOLUS" && needs.has_plan);
}

}  // namespace

bool is_bolus_of_other_beams(const Roi& roi, const SourceNeeds& needs) {
  return is_left_off(roi.type, roi.number, needs);
}

bool is_device_in_use(const Roi& roi, const SourceNeeds& needs) {
  return roi.is_device() && roi.no_volume.empty() && !is_bolus_of_other_beams(roi, needs);
}

void make_room_for_devices(const PhantomEdits& edits, const StructureCatalogue& catalogue,
                           const ImagePhantom& ct, MaterialList& materials, Draft& draft) {
  for (const PhantomEdits::Override& change : edits.overrides) {
    const Roi* roi = catalogue.roi(change.structure);
    if (roi == nullptr || !roi->no_volume.empty() || (!roi->is_device() && roi->type != "EXTERNAL")) continue;
    const Fill air = materials.fill("air", ct.where);
    Box room = bounding_box(roi->stack);
    try {
      if (ct.crop) {
        widen(draft.findings.uncropped_grid, draft.uncropped, room, air);
        for (int axis = 0; axis < 3; ++axis) {
          room.min[axis] = std::max(room.min[axis], ct.crop->min[axis]);
          room.max[axis] = std::min(room.max[axis], ct.crop->max[axis]);
        }
      }
      widen(draft.grid, draft.matter, room, air);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: to hold \"{}\", {}", catalogue.set().name, roi->name, error.what()));
    }
  }
}

void check_devices_have_mass(const PhantomEdits& edits, PlacedStructures& placed, const SourceNeeds& needs,
                             const MaterialList& materials, const Draft& draft, Warnings& warnings) {
  const StructureSet& set = placed.catalogue().set();
  if (!needs.from_outside || std::ranges::none_of(set.rois, &Roi::is_device)) return;
  const Matter painted = draft.painted ? Matter::of(*draft.painted) : Matter{};
  const Matter& matter = draft.painted ? painted : draft.matter;
  const auto doubt = [&](const Roi& roi) {
    warnings.doubt("empty_device",
                   fmt::format("{}: \"{}\" is of type {}, but holds air and has no density; give it "
                               "an entry in structures.overrides",
                               set.name, roi.name, roi.type));
  };

  // A couch's hollow inside is a ROI of its own, so the ROIs of the support are judged together.
  const Roi* empty_support = nullptr;
  bool support_has_mass = false;
  for (std::size_t i = 0; i < set.rois.size(); ++i) {
    const Roi& roi = set.rois[i];
    if (!is_device_in_use(roi, needs) || !needs_mass(roi.type, needs)) continue;
    support_has_mass |= roi.type == "SUPPORT" && edits.fills(i);
    const bool is_cleared = !edits.kept.empty() && !edits.keeps(i);
    if (edits.fills(i) || is_cleared || placed[i].voxels.empty()) continue;
    if (roi.type == "BOLUS") {
      if (is_mostly_gas(placed[i], matter, materials)) doubt(roi);
    } else if (mean_density(matter, placed[i]) > kLeastSupportDensity) {
      support_has_mass = true;
    } else {
      empty_support = &roi;
    }
  }
  if (empty_support != nullptr && !support_has_mass) doubt(*empty_support);
}

std::vector<DeviceRoi> list_devices(const StructureSet& set, const PhantomEdits& edits) {
  std::vector<DeviceRoi> devices;
  for (std::size_t i = 0; i < set.rois.size(); ++i) {
    const Roi& roi = set.rois[i];
    if (!roi.is_device() || !(roi.no_volume.empty() || roi.faulty)) continue;
    const bool is_overridden = std::ranges::any_of(edits.overrides, [&](const PhantomEdits::Override& each) {
      return each.structure == i && each.asked != nullptr;
    });
    const bool can_be_assigned = edits.uses_physical_properties && roi.properties.stated();
    const bool follows_use = !is_overridden && (can_be_assigned || !edits.kept.empty());
    devices.push_back({roi.name, roi.type, roi.number, edits.fills(i), follows_use});
  }
  return devices;
}

void check_devices_suit(const Patient& patient, const SourceNeeds& needs, const std::string& case_name) {
  for (const DeviceRoi& device : patient.findings.devices) {
    const bool was_used = !is_left_off(device.type, device.number, patient.needs);
    const bool is_used = !is_left_off(device.type, device.number, needs);
    const bool changes_phantom = device.follows_use && is_used != was_used;
    const bool was_checked = was_used && needs_mass(device.type, patient.needs);
    const bool lacks_check = is_used && needs_mass(device.type, needs) && !device.is_filled && !was_checked;
    if (!changes_phantom && !lacks_check) continue;
    throw InputError(fmt::format(
        "{}: \"{}\" is of type {}, and {}; set the case up anew with these sources", case_name, device.name,
        device.type,
        changes_phantom
            ? fmt::format("the phantom was made for sources that {} it", was_used ? "use" : "do not use")
            : "was not checked for the sources that the phantom was made for"));
  }
}

}  // namespace voxgray
