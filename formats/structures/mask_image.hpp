#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/image/image_file.hpp"
#include "formats/structures/mask_box.hpp"

/// Finds the structures in an image that is a mask or a label map.
namespace voxgray {

/// How far from a whole number a label may lie. Programs that store an image as integers with a slope, as
/// nibabel does, move each value by up to half of that step: 1 comes back as 0.999985.
float label_tolerance(const StoredImage& image);

/// An image that marks structures: by whole numbers, their labels, or by the fractions of one structure,
/// which then has the label 1. Both 0 and NaN mark nothing.
class MaskImage {
 public:
  /// `name` is the file's. Throws InputError for any other image.
  MaskImage(StoredImage image, const std::string& name);

  /// The labels that mark a voxel, in ascending order.
  [[nodiscard]] std::vector<int> labels() const;
  /// The smallest box that holds a label's voxels; empty for a label that marks none.
  [[nodiscard]] MaskBox box(int label) const;

 private:
  struct Extent {
    Index3 low, high;  // both are included
  };

  void find_extents();

  StoredImage image_;
  bool has_fractions_ = false;
  std::map<int, Extent> extents_;  // by label
};

}  // namespace voxgray
