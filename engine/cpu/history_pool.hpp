#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/cpu/instruction_set.hpp"
#include "engine/cpu/pack_flights.hpp"
#include "tally/history_buffer.hpp"

namespace voxgray {

/// What a thread has to report besides its deposits.
struct Ledger {
  WideSum emitted, escaped;
  std::uint32_t faults = 0;
};

/// The histories that one thread has under way.
///
/// Vector instructions need many particles that do the same thing. So a history runs by itself only until its
/// next event is a flight, and then waits with others of that kind. When the pool is full, a pack of the more
/// common kind flies. Each history has its own random stream, stack and deposits, so nothing that it scores
/// depends on the others.
class CpuHistoryPool {
 public:
  CpuHistoryPool(const TransportView& view, std::span<VoxelSums> sums, InstructionSet instructions);
  CpuHistoryPool(const CpuHistoryPool&) = delete;
  CpuHistoryPool& operator=(const CpuHistoryPool&) = delete;

  /// Begins a history. If the pool is full, it first runs others until one has ended.
  void start(std::uint64_t number);
  /// The same, with this particle in place of those of the sources.
  void start_from(const Particle& particle, std::uint64_t number);

  /// Runs a history of the sealed sources to its end. Those have no vector instructions.
  void run_sealed(std::uint64_t number);

  /// Runs all histories to their ends. Only then are the sums and the ledger complete.
  void finish();

  [[nodiscard]] const Ledger& ledger() const { return ledger_; }

 private:
  friend HistoryPack;
  class Sink;

  /// With two packs' worth, one of the two kinds of flight always fills a pack.
  static constexpr int kSlots = 2 * kMostLanes;

  struct Slot : History {
    std::vector<Particle> stack;
    std::vector<Deposit> deposits;
  };

  /// Histories that wait for the same thing, in no order.
  struct Group {
    std::array<History*, kSlots> members{};
    int count = 0;

    void add(History& history) { members[count++] = &history; }
  };

  void run_to_next_flight(Slot& slot);
  void end_history(Slot& slot);
  void fly_a_pack();
  std::uint32_t units(float energy, float rounding = 0.5f);

  TransportView view_;
  const PackFlights* flights_;  // null without vector instructions
  Particle drawn_;
  std::array<Slot, kSlots> slots_;
  Group free_, photons_, charged_;
  HistoryBuffer buffer_;
  Ledger ledger_;
};

}  // namespace voxgray
