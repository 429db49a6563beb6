#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include "formats/structures/mask_box.hpp"
#include "formats/structures/structure_set.hpp"

/// Puts structures on a grid while they fit in memory. A file of a few kilobytes can outline a thousand
/// bodies, which on a fine grid need hundreds of gigabytes.
namespace voxgray {

/// An account of the memory that the structures on one grid take, against what was left when it was opened.
/// Its functions throw InputError, naming the file, when that is exceeded.
///
/// To learn whether structures would fit without making them, let a copy of the account foresee them. Those
/// estimates err low, so as not to refuse what fits. A structure that is placed counts with its true size.
class StructureMemory {
 public:
  /// `further_bytes` are what each voxel of a structure will need later. `remedy` ends the message.
  StructureMemory(const Grid& grid, std::size_t further_bytes, std::string remedy);

  [[nodiscard]] const Grid& grid() const { return grid_; }

  void foresee(const StructureSet& set, std::span<const Roi* const> rois);
  void foresee(const MaskBox& mask, const std::string& file);

  /// structure_from_roi, if the estimate fits.
  Structure place(const StructureSet& set, const Roi& roi, const std::string& frame_of_reference_uid);
  /// structure_from_box, likewise.
  Structure place(std::string name, MaskBox mask, const std::string& file);

  /// Calls place(i) for `count` items, such as mask files, whose size shows only when they are read. Reading
  /// all of them twice would slow down every ordinary case. So only if the rest would not fit at the mean
  /// size so far are they first foreseen, by foresee(i, a copy of this account).
  void place_in_turn(std::size_t count, const std::function<void(std::size_t)>& place,
                     const std::function<void(std::size_t, StructureMemory&)>& foresee);

 private:
  void take_placed(const Structure& structure, std::size_t estimate, const std::string& file);
  /// `passing_bytes` must fit too, but are given back at once.
  void take(std::size_t voxels, std::size_t passing_bytes, const std::string& file);

  Grid grid_;
  std::size_t bytes_per_voxel_;
  std::string remedy_;
  std::size_t available_;
  std::size_t taken_ = 0;
};

}  // namespace voxgray
