#include "io/structures/mask_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/errors.hpp"
#include "geometry/mask.hpp"
#include "io/image_file.hpp"

namespace voxgray {
namespace {

constexpr std::size_t kMaxLabels = 255;

/// The values other than 0, or nothing if all are fractions. Throws InputError for any other image.
std::set<int> find_labels(const Image& image, const std::filesystem::path& path) {
  if (std::ranges::all_of(image.values, [](float value) { return value == 0; }))
    throw InputError(fmt::format("{}: the mask marks no voxel", path.string()));
  if (std::ranges::all_of(image.values, [](float value) { return value >= 0 && value <= 1; })) return {};
  std::set<int> labels;
  float previous = 0;
  for (const float value : image.values) {
    if (value == 0 || value == previous) continue;
    previous = value;
    if (!(value > 0 && value < 1 << 24) || value != std::floor(value)) {
      throw InputError(fmt::format(
          "{}: holds the value {:g}; a mask holds fractions from 0 to 1, or whole labels from 0 up",
          path.string(), value));
    }
    labels.insert(static_cast<int>(value));
    if (labels.size() > kMaxLabels)
      throw InputError(fmt::format("{}: holds over {} labels; is it a mask?", path.string(), kMaxLabels));
  }
  return labels;
}

Structure labelled(const Image& image, int label, std::string name, const Grid& grid) {
  std::vector<float> inside(image.values.size());
  std::ranges::transform(image.values, inside.begin(),
                         [&](float value) { return value == static_cast<float>(label) ? 1.0F : 0.0F; });
  return structure_from_mask(std::move(name), image.grid, inside, grid);
}

}  // namespace

Structure read_mask(const std::filesystem::path& path, std::string name, std::optional<int> label,
                    const Grid& grid) {
  const Image image = read_image(path);
  std::set<int> labels = find_labels(image, path);
  if (labels.empty()) {
    if (label.value_or(1) == 1) return structure_from_mask(std::move(name), image.grid, image.values, grid);
    labels.insert(1);
  }
  if (label ? !labels.contains(*label) : labels.size() > 1) {
    throw InputError(
        fmt::format("{}: holds the labels {}; choose one of them", path.string(), fmt::join(labels, ", ")));
  }
  return labelled(image, label.value_or(*labels.begin()), std::move(name), grid);
}

std::vector<Structure> read_masks(const std::filesystem::path& path, const Grid& grid) {
  const Image image = read_image(path);
  const std::set<int> labels = find_labels(image, path);
  const std::string name = (path.extension() == ".gz" ? path.stem() : path).stem().string();
  std::vector<Structure> structures;
  if (labels.empty()) structures.push_back(structure_from_mask(name, image.grid, image.values, grid));
  for (const int label : labels) {
    structures.push_back(
        labelled(image, label, labels.size() == 1 ? name : fmt::format("{} {}", name, label), grid));
  }
  return structures;
}

}  // namespace voxgray
