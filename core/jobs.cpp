#include "core/jobs.hpp"

#include <algorithm>
#include <exception>

namespace voxgray {

void side_by_side(const std::vector<Job>& jobs) {
  std::vector<std::exception_ptr> failures(jobs.size());
  for_each_in_parallel(jobs.size(), [&](std::size_t i) {
    try {
      jobs[i]();
    } catch (...) {
      failures[i] = std::current_exception();
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void make_and_take_in_order(std::size_t count, const std::function<void(std::size_t, std::string&)>& make,
                            const std::function<void(std::string_view)>& take) {
  constexpr std::size_t kAtOnce = 16;  // enough to keep ahead of a disk
  std::vector<std::string> ready, coming;
  for (std::size_t first = 0; first < count || !ready.empty(); first += kAtOnce) {
    coming.resize(first < count ? std::min(kAtOnce, count - first) : 0);
    const Job take_ready = [&] { std::ranges::for_each(ready, take); };
    const Job make_coming = [&] {
      for_each_in_parallel(coming.size(), [&](std::size_t i) { make(first + i, coming[i]); });
    };
    side_by_side({take_ready, make_coming});
    ready.swap(coming);
  }
}

}  // namespace voxgray
