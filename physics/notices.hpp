#pragma once

#include <string_view>

namespace voxgray {

/// The credits and licence texts of the embedded data: the files in data/notices, one after another.
std::string_view data_notices();

}  // namespace voxgray
