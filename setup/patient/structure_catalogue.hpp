#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/structures/structure_set.hpp"
#include "setup/case/warnings.hpp"
#include "setup/patient/draft.hpp"
#include "setup/patient/structure_memory.hpp"

namespace voxgray {

/// All the structures that a case's files and arrays hold, by index: the RTSTRUCT's ROIs, and then the masks.
/// They are not yet on any grid. All functions throw InputError.
class StructureCatalogue {
 public:
  /// Reads the RTSTRUCT, and checks that it and the masks belong to the CT of the draft.
  StructureCatalogue(const StructuresCase& asked, const Draft& draft, const PhantomRules& rules,
                     Warnings& warnings);

  [[nodiscard]] std::size_t size() const { return names_.size(); }
  [[nodiscard]] const StructureSet& set() const { return set_; }
  [[nodiscard]] const std::string& name(std::size_t index) const { return names_[index]; }
  /// Null for a mask.
  [[nodiscard]] const Roi* roi(std::size_t index) const {
    return index < set_.rois.size() ? &set_.rois[index] : nullptr;
  }
  /// Only for an index that is not of a ROI.
  [[nodiscard]] const MaskCase& mask(std::size_t index) const { return masks_[index - set_.rois.size()]; }
  [[nodiscard]] std::size_t find(const Name& name) const;

  /// The share of each voxel of the grid that lies in the structure. A mask is read now.
  [[nodiscard]] Structure place(std::size_t index, StructureMemory& memory) const;
  /// The same, with the slices closed that a ROI leaves out between its contours. Nothing if it leaves out
  /// none.
  [[nodiscard]] std::optional<Structure> place_without_gaps(std::size_t index, const Grid& grid) const;

 private:
  std::string frame_;  // the CT's frame of reference
  StructureSet set_;
  std::vector<MaskCase> masks_;
  std::vector<std::string> names_;
};

/// A catalogue's structures on one grid. Each is put there when it is first needed.
class PlacedStructures {
 public:
  PlacedStructures(const StructureCatalogue& catalogue, const Grid& grid);

  [[nodiscard]] const StructureCatalogue& catalogue() const { return *catalogue_; }
  [[nodiscard]] const Grid& grid() const { return memory_.grid(); }
  /// Says which structures will be needed, so that too many are refused before they fill the memory. The
  /// masks among them are read and placed now.
  void expect(std::vector<std::size_t> indices);
  Structure& operator[](std::size_t index);

 private:
  const StructureCatalogue* catalogue_;
  StructureMemory memory_;
  std::map<std::size_t, Structure> placed_;
};

/// From its file or its array. Throws InputError.
MaskBox load_mask(const MaskCase& mask);

}  // namespace voxgray
