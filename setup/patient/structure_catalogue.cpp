#include "setup/patient/structure_catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/suggestion.hpp"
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

Structure StructureCatalogue::place(std::size_t index, const Grid& grid) const {
  if (const Roi* drawn = roi(index)) return structure_from_roi(set_, *drawn, grid, frame_);
  return place_mask(masks_[index - set_.rois.size()], grid);
}

Structure place_mask(const MaskCase& mask, const Grid& grid) {
  if (const StoredImage* array = mask.image.array())
    return mask_of_image(*array, mask.image.name(), mask.name.text, mask.label, grid);
  return read_mask(*mask.image.file(), mask.name.text, mask.label, grid);
}

std::optional<Structure> StructureCatalogue::place_without_gaps(std::size_t index, const Grid& grid) const {
  if (roi(index) == nullptr) return std::nullopt;
  ContourStack stack = roi(index)->stack;
  if (!close_gaps(stack)) return std::nullopt;
  return structure_from_contours(name(index), stack, grid);
}

Structure& PlacedStructures::operator[](std::size_t index) {
  if (!placed_.contains(index)) placed_.emplace(index, catalogue_->place(index, grid_));
  return placed_.at(index);
}

}  // namespace voxgray
