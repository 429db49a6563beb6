#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <optional>
#include <string_view>

/// Lets a front show what a command is busy with. Work that may take long names itself with a Phase, which
/// costs next to nothing, and the front looks at its PhaseBoard as often as it likes.
namespace voxgray {

class Phase;

/// While one lives, it knows the phases of the thread that made it.
class PhaseBoard {
 public:
  struct Entry {
    std::string_view name;
    std::optional<double> share_done;  // of a phase that counts its steps
  };

  PhaseBoard();
  ~PhaseBoard();
  PhaseBoard(const PhaseBoard&) = delete;
  PhaseBoard& operator=(const PhaseBoard&) = delete;

  /// The innermost phase, if any. Any thread may ask.
  [[nodiscard]] std::optional<Entry> current() const;

 private:
  friend class Phase;

  PhaseBoard* outer_;
  mutable std::mutex mutex_;
  const Phase* innermost_ = nullptr;
};

/// Names what its thread does, for as long as it lives.
class Phase {
 public:
  /// The name is a literal such as "Reading the CT". Zero steps means that they are not counted.
  explicit Phase(std::string_view name, std::size_t steps = 0);
  ~Phase();
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;

  /// One more step is done. Any thread may call it.
  void step() { ++done_; }

 private:
  friend class PhaseBoard;

  std::string_view name_;
  std::size_t steps_;
  std::atomic<std::size_t> done_ = 0;
  PhaseBoard* board_;
  const Phase* outer_ = nullptr;
};

}  // namespace voxgray
