#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/dicom/dicom_context.hpp"
#include "formats/image/image_file.hpp"
#include "formats/structures/segments.hpp"

/// Masks from the files of docs/masks.md. All these functions throw InputError.
namespace voxgray {

/// Whom a DICOM SEG belongs to; empty for the other masks, which do not say. Refuses a SEG in another frame
/// than `frame_of_reference_uid`, that of the CT or dose which it is laid on, and warns if that is empty.
DicomContext checked_mask_context(const std::filesystem::path& path,
                                  const std::string& frame_of_reference_uid,
                                  std::vector<std::string>& warnings);

/// The file's mask of that label. Without a label, its only one, or the one of that name. It is empty if the
/// file marks nothing.
MaskBox read_mask(const std::filesystem::path& path, const std::string& name, std::optional<int> label);

/// The same, of an image in memory.
MaskBox mask_of_image(StoredImage image, const std::string& image_name, const std::string& name,
                      std::optional<int> label);

/// All the file's segments, under their own names or else the file's. Warns if it has none.
std::vector<Segment> read_masks(const std::filesystem::path& path, std::vector<std::string>& warnings);

}  // namespace voxgray
