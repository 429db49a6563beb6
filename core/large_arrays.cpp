#include "core/large_arrays.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <functional>

namespace voxgray {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;

/// MADV_POPULATE_WRITE, which the headers of older systems lack. Linux has had it since 5.14.
constexpr int kPopulate = 23;

}  // namespace

// All of this is advice. A system that refuses it provides the pages at their first use, as it always does.
void claim_pages(void* start, std::size_t bytes) {
  if (bytes < 2 * kHugePage) return;
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  const std::size_t before_first_page = (page - address % page) % page;
  char* const pages = static_cast<char*>(start) + before_first_page;
  const std::size_t length = (bytes - before_first_page) / page * page;
  ::madvise(pages, length, MADV_HUGEPAGE);

  // A task has one huge page, so that no two threads clear the same.
  const std::size_t overhang = (address + before_first_page) % kHugePage;
  for_each_in_parallel((overhang + length + kHugePage - 1) / kHugePage, [&](std::size_t task) {
    const std::size_t first = task == 0 ? 0 : task * kHugePage - overhang;
    const std::size_t end = std::min((task + 1) * kHugePage - overhang, length);
    ::madvise(pages + first, end - first, kPopulate);
  });
}

std::vector<std::size_t> histogram(std::span<const std::uint16_t> values, std::size_t size) {
  const auto count_part = [&](std::size_t first, std::size_t end) {
    std::vector<std::size_t> counts(size);
    for (std::size_t i = first; i < end; ++i) ++counts[values[i]];
    return counts;
  };
  std::vector<std::size_t> all(size);
  for (const std::vector<std::size_t>& part : summarise_in_parts(values.size(), count_part))
    std::ranges::transform(all, part, all.begin(), std::plus());
  return all;
}

}  // namespace voxgray
