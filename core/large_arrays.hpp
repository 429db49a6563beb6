#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/parallel.hpp"

/// Arrays with a value for each voxel, which are too large for one thread to go through in passing.
namespace voxgray {

/// Has the system provide the pages of fresh memory now, on all cores, and as huge pages where it can.
/// It changes no byte.
void claim_pages(void* start, std::size_t bytes);

/// As std::vector<T>(size). The system provides memory at its first use, 4 KiB at a time, which takes twenty
/// times as long as filling it. So this claims the pages first.
template <class T>
std::vector<T> large_vector(std::size_t size) {
  std::vector<T> values;
  values.reserve(size);
  claim_pages(values.data(), size * sizeof(T));
  values.resize(size);
  return values;
}

/// Cuts the items below `count` into consecutive parts, and returns summarise(first, end) for each, in order.
/// The cuts do not depend on the threads. There are at most 16 parts, and fewer for a small count, so a
/// summary may be as large as a histogram.
template <class Summarise>
auto summarise_in_parts(std::size_t count, Summarise summarise) {
  constexpr std::size_t kMostParts = 16, kLeastItems = 1 << 18;
  const std::size_t parts = std::clamp<std::size_t>(count / kLeastItems, 1, kMostParts);
  std::vector<decltype(summarise(count, count))> summaries(parts);
  for_each_in_parallel(parts, [&](std::size_t part) {
    summaries[part] = summarise(count * part / parts, count * (part + 1) / parts);
  });
  return summaries;
}

/// As std::ranges::max, on all cores. There must be a value, and none may be NaN.
template <class T>
T largest(std::span<const T> values) {
  return std::ranges::max(summarise_in_parts(values.size(), [&](std::size_t first, std::size_t end) {
    return std::ranges::max(values.subspan(first, end - first));
  }));
}

/// How often each number below `size` is among the values, on all cores. There must be no others.
std::vector<std::size_t> histogram(std::span<const std::uint16_t> values, std::size_t size);

}  // namespace voxgray
