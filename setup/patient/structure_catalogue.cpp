#include "setup/patient/structure_catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/suggestion.hpp"
#include "engine/memory.hpp"
#include "formats/structures/mask_file.hpp"

namespace voxgray {
namespace {

/// Copies of one phantom, and some anonymisers, give several patients one frame of reference. So a frame that
/// agrees does not prove that the structures belong to the CT.
void check_same_patient(const DicomContext& of_structures, const std::string& file_name,
                        const std::optional<DicomContext>& of_ct, Warnings& warnings) {
  const std::string differing = of_ct ? differing_identity(of_structures, *of_ct) : "";
  if (differing.empty()) return;
  warnings.doubt("other_patient", fmt::format("{}: the structures and the CT name different patients, by {}; "
                                              "give the CT that they were drawn on",
                                              file_name, differing));
}

}  // namespace

StructureCatalogue::StructureCatalogue(const StructuresCase& asked, const Draft& draft,
                                       const PhantomRules& rules, Warnings& warnings)
    : masks_(asked.masks) {
  const std::optional<DicomContext>& ct = draft.findings.dicom;
  if (ct) frame_ = ct->frame_of_reference_uid;
  if (asked.rtstruct) {
    set_ =
        read_structure_set(*asked.rtstruct, draft.slice_positions,
                           rules.mends_contour_planes ? ContourPlanes::kAsMeant : ContourPlanes::kAsWritten);
    warnings.add(set_.warnings);
    for (const Roi& roi : set_.rois) names_.push_back(roi.name);
    if (frame_.empty()) {
      warnings.add(fmt::format(
          "{}: the phantom has no frame of reference, so nothing shows that these contours were drawn on it",
          set_.name));
    }
    check_same_patient(set_.patient, set_.name, ct, warnings);
  }
  for (const MaskCase& mask : masks_) {
    if (std::ranges::count(names_, mask.name.text) > 0)
      mask.name.quote.fail("a name that no other structure has");
    names_.push_back(mask.name.text);
    if (const std::filesystem::path* file = mask.image.file())
      check_same_patient(checked_mask_context(*file, frame_, warnings.lines), file->string(), ct, warnings);
  }
}

std::size_t StructureCatalogue::find(const Name& name) const {
  const auto found = std::ranges::find(names_, name.text);
  if (found == names_.end())
    name.quote.fail(list_choices(std::vector<std::string_view>(names_.begin(), names_.end()), name.text));
  return static_cast<std::size_t>(found - names_.begin());
}

Structure StructureCatalogue::place(std::size_t index, StructureMemory& memory) const {
  if (const Roi* drawn = roi(index)) return memory.place(set_, *drawn, frame_);
  return memory.place(name(index), load_mask(mask(index)), mask(index).image.name());
}

MaskBox load_mask(const MaskCase& mask) {
  if (const StoredImage* array = mask.image.array())
    return mask_of_image(*array, mask.image.name(), mask.name.text, mask.label);
  return read_mask(*mask.image.file(), mask.name.text, mask.label);
}

std::optional<Structure> StructureCatalogue::place_without_gaps(std::size_t index, const Grid& grid) const {
  if (roi(index) == nullptr) return std::nullopt;
  ContourStack stack = roi(index)->stack;
  if (!close_gaps(stack)) return std::nullopt;
  return structure_from_contours(name(index), stack, grid);
}

PlacedStructures::PlacedStructures(const StructureCatalogue& catalogue, const Grid& grid)
    : catalogue_(&catalogue),
      memory_(grid, table_bytes_per_structure_voxel(), "score fewer structures, or use larger voxels") {}

void PlacedStructures::expect(std::vector<std::size_t> indices) {
  std::ranges::sort(indices);
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
  std::vector<const Roi*> rois;
  std::vector<std::size_t> masks;
  for (const std::size_t index : indices) {
    if (const Roi* roi = catalogue_->roi(index)) {
      rois.push_back(roi);
    } else {
      masks.push_back(index);
    }
  }
  StructureMemory(memory_).foresee(catalogue_->set(), rois);
  const auto foresee = [&](std::size_t i, StructureMemory& trial) {
    const MaskCase& mask = catalogue_->mask(masks[i]);
    trial.foresee(load_mask(mask), mask.image.name());
  };
  memory_.place_in_turn(masks.size(), [&](std::size_t i) { (*this)[masks[i]]; }, foresee);
  // The masks and the ROIs may each fit alone, but not together.
  if (!masks.empty()) StructureMemory(memory_).foresee(catalogue_->set(), rois);
}

Structure& PlacedStructures::operator[](std::size_t index) {
  if (!placed_.contains(index)) placed_.emplace(index, catalogue_->place(index, memory_));
  return placed_.at(index);
}

}  // namespace voxgray
