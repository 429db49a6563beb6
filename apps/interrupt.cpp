#include "apps/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace voxgray {
namespace {

std::atomic<int> received_signal = 0;  // a handler can reach nothing but a global

void note_signal(int number) {
  received_signal = number;
}

}  // namespace

void defer_interrupts() {
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
}

bool interrupted() {
  return received_signal != 0;
}

void die_of_interrupt() {
  std::fflush(nullptr);
  std::raise(received_signal);
  std::_Exit(128 + received_signal);  // a container's first process does not die of signals
}

}  // namespace voxgray
