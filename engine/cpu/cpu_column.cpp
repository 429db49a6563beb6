#include "engine/cpu/cpu_column.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "core/parallel.hpp"

namespace voxgray {
namespace {

float highest_bid(const ColumnView& view) {
  std::mutex mutex;
  float highest = 0;
  for_each_stretch_in_parallel(view.rows, [&](std::size_t first, std::size_t end) {
    float own = 0;
    for (auto row = static_cast<std::uint32_t>(first); row < end; ++row) own = std::max(own, view.bid(row));
    const std::scoped_lock lock(mutex);
    highest = std::max(highest, own);
  });
  return highest;
}

}  // namespace

Column compact_on_cpu(const ColumnView& view) {
  const double cut = view.threshold * highest_bid(view);
  std::mutex mutex;
  std::map<std::size_t, Column> parts;  // by their first rows
  for_each_stretch_in_parallel(view.rows, [&](std::size_t first, std::size_t end) {
    Column part;
    for (auto row = static_cast<std::uint32_t>(first); row < end; ++row) {
      const std::uint64_t energy = view.energy(row);
      if (energy == 0) continue;
      part.scored += energy;
      if (view.level(row) < cut) part.tail += energy;
      if (view.keeps(row, cut)) part.entries.push_back(view.entry(row, cut));
    }
    const std::scoped_lock lock(mutex);
    parts.emplace(first, std::move(part));
  });

  Column column;
  for (const auto& [first, part] : parts) {
    column.entries.insert(column.entries.end(), part.entries.begin(), part.entries.end());
    column.scored += part.scored;
    column.tail += part.tail;
  }
  return column;
}

}  // namespace voxgray
