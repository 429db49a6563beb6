#pragma once

#include <string_view>
#include <vector>

#include "input/language/locator.hpp"

namespace voxgray {

struct ColumnKey {
  std::string_view name;  // of its key, and its title in a file
  Range range;
};

/// Two columns of numbers, by ascending places.
struct TwoColumns {
  std::vector<double> places, values;
};

/// From an object's two lists, or from the CSV file that its key `file` names. It has at least two rows, in
/// any order, and no place with two different values. Throws InputError.
TwoColumns read_two_columns(const JsonNode& node, const Locator& locator, ColumnKey place, ColumnKey value);

}  // namespace voxgray
