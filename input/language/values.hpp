#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/text/json_node.hpp"
#include "geometry/shapes.hpp"
#include "setup/case/quote.hpp"

/// Readers of the values that several sections of the input have. All throw InputError.
namespace voxgray {

/// Lets set-up refuse the value later, in the words that JsonNode::fail would use now.
Quote quote(const JsonNode& node);

/// Whether it can be printed on a line.
bool is_usable_name(std::string_view name);
std::string read_name(const JsonNode& node);

/// A vector of any length but zero.
Vec3d read_direction(const JsonNode& node);

/// From the keys min_mm and max_mm.
Box read_corners(const JsonNode& node);

/// A DICOM series' UID, number or description.
std::optional<std::string> read_series(const JsonNode& node);

}  // namespace voxgray
