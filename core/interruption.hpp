#pragma once

#include <functional>

/// Lets a front end long work that reports no progress, such as a fit or a gamma search. The program needs
/// none of this, since Ctrl-C ends it. An interpreter has to live on.
namespace voxgray {

/// While one lives, the parallel loops and the runs that its thread starts call `check` between their steps,
/// on that thread. It interrupts them by throwing.
class InterruptionScope {
 public:
  explicit InterruptionScope(std::function<void()> check);
  ~InterruptionScope();
  InterruptionScope(const InterruptionScope&) = delete;
  InterruptionScope& operator=(const InterruptionScope&) = delete;

 private:
  std::function<void()> check_;
  const std::function<void()>* outer_;
};

/// Calls the check of this thread's scope, if it has one.
void check_for_interruption();

}  // namespace voxgray
