#include "formats/structures/mask_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/errors.hpp"
#include "formats/dicom/dicom_file.hpp"

namespace voxgray {
namespace {

[[noreturn]] void refuse_choice_of_segment(const std::string& file_name,
                                           const std::vector<Segment>& segments) {
  constexpr std::size_t kMostListed = 200;
  std::vector<std::string> choices;
  for (const Segment& segment : segments) {
    if (choices.size() == kMostListed) break;
    choices.push_back(segment.name.empty() ? fmt::to_string(segment.label)
                                           : fmt::format("{} ({:?})", segment.label, segment.name));
  }
  throw InputError(fmt::format("{}: holds the labels {}{}; choose one of them{}", file_name,
                               fmt::join(choices, ", "), segments.size() > kMostListed ? " and more" : "",
                               segments.front().name.empty() ? "" : ", or give the mask its name"));
}

MaskBox chosen_mask(const std::vector<Segment>& segments, const std::string& file_name,
                    const std::string& name, std::optional<int> label) {
  if (segments.empty()) return {};
  std::vector<Segment> chosen = segments;
  if (label) std::erase_if(chosen, [&](const Segment& segment) { return segment.label != *label; });
  if (chosen.size() > 1) std::erase_if(chosen, [&](const Segment& segment) { return segment.name != name; });
  if (chosen.empty()) refuse_choice_of_segment(file_name, segments);
  return chosen.front().box();
}

}  // namespace

DicomContext checked_mask_context(const std::filesystem::path& path,
                                  const std::string& frame_of_reference_uid,
                                  std::vector<std::string>& warnings) {
  if (!is_dicom_file(path)) return {};
  DicomContext own = DicomElements::open(path).context();
  if (frame_of_reference_uid.empty()) {
    warnings.push_back(fmt::format(
        "{}: the image has no frame of reference, so nothing shows that these segments were drawn on it",
        path.string()));
  } else if (own.frame_of_reference_uid != frame_of_reference_uid) {
    throw InputError(fmt::format(
        "{}: the segments are drawn in the frame of reference {}, but the image is in {}; use the "
        "segmentation that belongs to this image",
        path.string(), own.frame_of_reference_uid.empty() ? "(not stated)" : own.frame_of_reference_uid,
        frame_of_reference_uid));
  }
  return own;
}

MaskBox read_mask(const std::filesystem::path& path, const std::string& name, std::optional<int> label) {
  return chosen_mask(read_segments_of(path), path.string(), name, label);
}

MaskBox mask_of_image(StoredImage image, const std::string& image_name, const std::string& name,
                      std::optional<int> label) {
  return chosen_mask(segments_of_image(std::move(image), image_name), image_name, name, label);
}

std::vector<Segment> read_masks(const std::filesystem::path& path, std::vector<std::string>& warnings) {
  std::vector<Segment> segments = read_segments_of(path);
  if (segments.size() > Structure::kMaxCount) {
    throw InputError(
        fmt::format("{}: holds over {} labels; is it a mask?", path.string(), Structure::kMaxCount));
  }
  if (segments.empty())
    warnings.push_back(fmt::format("{}: left out: the mask marks no voxel", path.string()));
  const std::string stem = (path.extension() == ".gz" ? path.stem() : path).stem().string();
  for (Segment& segment : segments) {
    if (segment.name.empty())
      segment.name = segments.size() == 1 ? stem : fmt::format("{} {}", stem, segment.label);
  }
  return segments;
}

}  // namespace voxgray
