#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tally/fixed_point.hpp"

namespace voxgray {

/// Energy in a voxel, in units of an EnergyScale.
struct Deposit {
  std::uint32_t voxel, units;
};

/// Takes the deposits of whole histories to the tally on the CPU. It merges each history's by voxel, so that
/// their totals can be squared. Each thread has its own, and several may add to the same sums at once.
/// WarpBuffer does this on the GPU.
///
/// The sums are far larger than the caches, and an atomic addition stops the processor until its memory is
/// there. So the totals wait in a queue. Each `step` adds those whose memory the step before asked for, and
/// asks for more, which then arrives while the caller does other work.
class HistoryBuffer {
 public:
  explicit HistoryBuffer(std::span<VoxelSums> sums) : sums_(sums) {}

  /// Queues all the deposits of one history. Returns false if a total overflowed.
  [[nodiscard]] bool add_history(std::span<const Deposit> deposits);

  /// To be called between other pieces of work, of some hundreds of nanoseconds each.
  void step();

  /// Adds all that is queued. Only then are the sums complete.
  void flush();

 private:
  void make_room(std::size_t deposits);

  std::span<VoxelSums> sums_;
  /// Those before `added_` are in the sums, those before `fetched_` have been asked for, and those from
  /// `end_` on are free.
  std::vector<Deposit> totals_;
  std::size_t added_ = 0, fetched_ = 0, end_ = 0;
  /// A hash table, with open addressing, from a voxel to one past the place of its total. A place before the
  /// present history's first counts as empty, so no history has to clear the table.
  std::vector<std::uint32_t> places_;
};

}  // namespace voxgray
