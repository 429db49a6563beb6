#include "engine/sources/alias_table.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace voxgray {

/// Vose's (1991) construction.
std::vector<AliasColumn> make_alias_table(std::vector<double> probabilities) {
  std::vector<AliasColumn> columns(probabilities.size());
  const double mean =
      std::accumulate(probabilities.begin(), probabilities.end(), 0.0) / static_cast<double>(columns.size());
  std::vector<std::uint32_t> under;
  std::vector<std::uint32_t> over;
  for (std::uint32_t i = 0; i < columns.size(); ++i) {
    probabilities[i] /= mean;
    columns[i] = {UINT32_MAX, i};
    (probabilities[i] < 1 ? under : over).push_back(i);
  }
  while (!under.empty() && !over.empty()) {
    const std::uint32_t small = under.back();
    const std::uint32_t large = over.back();
    under.pop_back();
    columns[small] = {static_cast<std::uint32_t>(std::ldexp(std::max(probabilities[small], 0.0), 32)), large};
    probabilities[large] -= 1 - probabilities[small];
    if (probabilities[large] < 1) {
      over.pop_back();
      under.push_back(large);
    }
  }
  return columns;
}

}  // namespace voxgray
