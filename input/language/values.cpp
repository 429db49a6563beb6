#include "input/language/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "geometry/limits.hpp"

namespace voxgray {

Quote quote(const JsonNode& node) {
  return {node.where(), node.shown()};
}

bool is_usable_name(std::string_view name) {
  const auto is_control = [](unsigned char letter) { return letter < ' ' || letter == 0x7F; };
  return !name.empty() && name.size() <= kMaxNameBytes && std::ranges::none_of(name, is_control);
}

std::string read_name(const JsonNode& node) {
  if (!is_usable_name(node.text()))
    node.fail(fmt::format("1 to {} bytes without control characters", kMaxNameBytes));
  return node.text();
}

Vec3d read_direction(const JsonNode& node) {
  constexpr double kLeastLength = 1e-6;
  const Vec3d direction = node.vector(kCoordinateRange);
  if (norm(direction) < kLeastLength) node.fail("a vector that is not zero, such as [0, 0, 1]");
  return direction;
}

Box read_corners(const JsonNode& node) {
  const Box box{node["min_mm"].vector(kCoordinateRange), node["max_mm"].vector(kCoordinateRange)};
  if (box.min.x >= box.max.x || box.min.y >= box.max.y || box.min.z >= box.max.z) {
    node["max_mm"].fail("more than min_mm along every axis");
  }
  return box;
}

std::optional<std::string> read_series(const JsonNode& node) {
  if (!node.present()) return std::nullopt;
  return node.is_text() ? node.text() : fmt::to_string(node.whole_number(0, INT32_MAX));
}

}  // namespace voxgray
