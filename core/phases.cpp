#include "core/phases.hpp"

#include <utility>

namespace voxgray {
namespace {

thread_local PhaseBoard* own_board = nullptr;

}  // namespace

PhaseBoard::PhaseBoard() : outer_(std::exchange(own_board, this)) {}

PhaseBoard::~PhaseBoard() {
  own_board = outer_;
}

std::optional<PhaseBoard::Entry> PhaseBoard::current() const {
  const std::scoped_lock lock(mutex_);
  if (innermost_ == nullptr) return std::nullopt;
  if (innermost_->steps_ == 0) return Entry{innermost_->name_, std::nullopt};
  return Entry{innermost_->name_,
               static_cast<double>(innermost_->done_) / static_cast<double>(innermost_->steps_)};
}

Phase::Phase(std::string_view name, std::size_t steps) : name_(name), steps_(steps), board_(own_board) {
  if (board_ == nullptr) return;
  const std::scoped_lock lock(board_->mutex_);
  outer_ = std::exchange(board_->innermost_, this);
}

Phase::~Phase() {
  if (board_ == nullptr) return;
  const std::scoped_lock lock(board_->mutex_);
  board_->innermost_ = outer_;
}

}  // namespace voxgray
