#include "core/interruption.hpp"

#include <utility>

namespace voxgray {
namespace {

thread_local const std::function<void()>* current_check = nullptr;

}  // namespace

InterruptionScope::InterruptionScope(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(current_check, &check_)) {}

InterruptionScope::~InterruptionScope() {
  current_check = outer_;
}

void check_for_interruption() {
  if (current_check != nullptr) (*current_check)();
}

}  // namespace voxgray
