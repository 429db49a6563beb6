#include "core/parallel.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <utility>

#include "core/interruption.hpp"

namespace voxgray {
namespace {

thread_local int own_limit = kNoCoreLimit;
thread_local bool is_in_loop = false;

/// Marks the thread as working for a loop, while it lives.
class InLoop {
 public:
  InLoop() = default;
  ~InLoop() { is_in_loop = was_in_loop_; }
  InLoop(const InLoop&) = delete;
  InLoop& operator=(const InLoop&) = delete;

 private:
  bool was_in_loop_ = std::exchange(is_in_loop, true);
};

}  // namespace

void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  check_for_interruption();
  if (count == 0) return;
  if (count == 1) return work(0);
  const auto loop = [&] {
    // Each call is a task of its own, as calls are few, and often of very unequal length.
    const auto call = [&](std::size_t i) {
      check_for_interruption();
      const InLoop marked;
      work(i);
    };
    // By default, an exception in an outer loop would make this one return early, as if it were done.
    tbb::task_group_context on_its_own(tbb::task_group_context::isolated);
    tbb::parallel_for(std::size_t{0}, count, call, tbb::simple_partitioner(), on_its_own);
  };
  // A new arena is needed only to hold threads back, and they take a while to move into one.
  if (is_in_loop || thread_limit() >= tbb::this_task_arena::max_concurrency()) {
    // Without isolation, a thread that waits here could begin another call of an outer loop, and then wait
    // for a lock that it holds itself.
    tbb::this_task_arena::isolate(loop);
  } else {
    tbb::task_arena(thread_limit()).execute(loop);
  }
}

void for_each_stretch_in_parallel(std::size_t count,
                                  const std::function<void(std::size_t first, std::size_t end)>& work) {
  constexpr std::size_t kStretch = 1 << 15;  // some tens of microseconds of work, which pay for a task
  for_each_in_parallel((count + kStretch - 1) / kStretch, [&](std::size_t stretch) {
    work(stretch * kStretch, std::min((stretch + 1) * kStretch, count));
  });
}

int thread_limit() {
  return std::min(own_limit, core_count());
}

ThreadLimit::ThreadLimit(int threads) : earlier_(own_limit) {
  if (threads > 0) own_limit = threads;
}

ThreadLimit::~ThreadLimit() {
  own_limit = earlier_;
}

}  // namespace voxgray
