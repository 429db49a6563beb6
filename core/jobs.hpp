#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/parallel.hpp"

/// Work that overlaps other work. It is built on the loops of parallel.hpp, and keeps to their thread limit.
namespace voxgray {

using Job = std::function<void()>;

/// Does all the jobs, at once as far as there are threads. If some throw, the others still finish, and the
/// exception of the first in the list is thrown again. So a message does not depend on the threads.
void side_by_side(const std::vector<Job>& jobs);

/// Calls make(i, bytes) for each i below the count, in parallel, and take(bytes) for one after the other, in
/// order. The next pieces are made while earlier ones are taken. Only a few are in memory at a time, and
/// `bytes` holds an earlier one, for `make` to replace.
void make_and_take_in_order(std::size_t count, const std::function<void(std::size_t, std::string&)>& make,
                            const std::function<void(std::string_view)>& take);

/// Starts `work` on a thread of its own, while the caller goes on. Where a ThreadLimit holds cores back, that
/// would be a thread too many, so the work is then left until its result is asked for.
template <class Work>
auto in_background(Work work) {
  // With both, it is deferred only if the system has no thread to give.
  const std::launch policy =
      thread_limit() < core_count() ? std::launch::deferred : std::launch::async | std::launch::deferred;
  return std::async(policy, std::move(work));
}

}  // namespace voxgray
