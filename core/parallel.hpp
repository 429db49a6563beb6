#pragma once

#include <cstddef>
#include <functional>

#include "core/cores.hpp"

/// Loops on several cores, with oneTBB's pool of threads.
namespace voxgray {

/// Calls work(i) for each i below the count, in no fixed order, on at most thread_limit() threads. A loop
/// within a loop shares the threads of the outer one. If a call throws, the rest may be left out, and the
/// exception is thrown again here once all have stopped.
void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work);

/// The same for many small items: calls work(first, end) for consecutive stretches of them.
void for_each_stretch_in_parallel(std::size_t count,
                                  const std::function<void(std::size_t first, std::size_t end)>& work);

/// The cores of the job, unless a ThreadLimit of this thread allows fewer.
int thread_limit();

/// While one lives, the loops that its thread starts use at most so many threads. Zero changes nothing.
/// A thread that is started by other means takes the limit along as ThreadLimit(limit_of_its_parent).
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads);
  ~ThreadLimit();
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;

 private:
  int earlier_;
};

}  // namespace voxgray
