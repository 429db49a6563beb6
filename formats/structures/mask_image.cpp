#include "formats/structures/mask_image.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/errors.hpp"
#include "geometry/limits.hpp"

namespace voxgray {

float label_tolerance(const StoredImage& image) {
  constexpr double kLabelRounding = 1e-3;  // for such a map that was saved again as floats
  return static_cast<float>(image.value_step < 0.9 ? std::max(kLabelRounding, 0.51 * image.value_step)
                                                   : kLabelRounding);
}

MaskImage::MaskImage(StoredImage image, const std::string& name) : image_(std::move(image)) {
  std::vector<float>& values = image_.values;
  std::ranges::replace_if(values, [](float value) { return std::isnan(value); }, 0.0F);
  const float tolerance = label_tolerance(image_);
  const auto no_label = std::ranges::find_if_not(values, [&](float value) {
    if (value == 0) return true;  // most are
    return value >= -tolerance && value <= kMaxLabel && std::abs(value - std::round(value)) <= tolerance;
  });
  has_fractions_ = no_label != values.end();
  if (has_fractions_) {
    const auto [lowest, highest] = std::ranges::minmax(values);
    if (lowest < -tolerance || highest > 1 + tolerance) {
      throw InputError(fmt::format(
          "{}: holds the value {:g}, among those from {:g} to {:g}; a mask holds fractions from 0 to 1, or "
          "whole labels from 0 up, which only nearest-neighbour interpolation keeps",
          name, *no_label, lowest, highest));
    }
  }
  const float nothing = image_.value_step > 0 ? static_cast<float>(image_.value_step / 2) : 0;
  for (float& value : values) {
    if (value == 0) continue;
    if (has_fractions_) {
      value = value <= nothing ? 0 : std::min(value, 1.0F);
    } else {
      value = std::round(value);
    }
  }
  find_extents();
}

void MaskImage::find_extents() {
  const float* value = image_.values.data();
  auto current = extents_.end();
  for (int z = 0; z < image_.size.z; ++z) {
    for (int y = 0; y < image_.size.y; ++y) {
      for (int x = 0; x < image_.size.x; ++x, ++value) {
        if (*value == 0) continue;
        const int label = has_fractions_ ? 1 : static_cast<int>(*value);
        if (current == extents_.end() || current->first != label)
          current = extents_.try_emplace(label, Extent{{x, y, z}, {x, y, z}}).first;
        auto& [low, high] = current->second;
        low = {std::min(low.x, x), std::min(low.y, y), low.z};
        high = {std::max(high.x, x), std::max(high.y, y), z};
      }
    }
  }
}

std::vector<int> MaskImage::labels() const {
  std::vector<int> labels;
  for (const auto& [label, extent] : extents_) labels.push_back(label);
  return labels;
}

MaskBox MaskImage::box(int label) const {
  if (!extents_.contains(label)) return {};
  const auto [low, high] = extents_.at(label);
  Vec3d origin = image_.origin;
  for (int axis = 0; axis < 3; ++axis) origin = origin + static_cast<double>(low[axis]) * image_.steps[axis];
  MaskBox box{Lattice::even(origin, image_.steps, high - low + Index3{1, 1, 1}), {}};
  box.inside.reserve(box.lattice.voxel_count());
  for (int z = low.z; z <= high.z; ++z) {
    for (int y = low.y; y <= high.y; ++y) {
      const float* row = &image_.values[(static_cast<std::size_t>(z) * image_.size.y + y) * image_.size.x];
      for (int x = low.x; x <= high.x; ++x)
        box.inside.push_back(has_fractions_ ? row[x]
                                            : static_cast<float>(row[x] == static_cast<float>(label)));
    }
  }
  return box;
}

}  // namespace voxgray
