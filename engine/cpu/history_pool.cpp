#include "engine/cpu/history_pool.hpp"

#include <algorithm>
#include <bit>

#include "engine/transport/advance.hpp"
#include "engine/transport/sealed_flight.hpp"

namespace voxgray {
namespace {

const PackFlights* flights_for(InstructionSet instructions) {
#ifdef __x86_64__
  if (instructions == InstructionSet::kAvx2) return &kAvx2Flights;
#endif
  return instructions == InstructionSet::kBaseline ? &kBaselineFlights : nullptr;
}

/// Calls visit(lane) for each, from the highest down.
template <class Visit>
void for_each_lane(LaneSet lanes, Visit visit) {
  while (lanes != 0) {
    const int lane = std::bit_width(lanes) - 1;
    lanes ^= LaneSet{1} << lane;
    visit(lane);
  }
}

}  // namespace

/// Where the events of one history write; see history.hpp.
class CpuHistoryPool::Sink {
 public:
  Sink(CpuHistoryPool& pool, History& history) : pool_(pool), slot_(static_cast<Slot&>(history)) {}

  void deposit(std::uint32_t voxel, float energy, float rounding) {
    slot_.deposits.push_back({voxel, pool_.units(energy, rounding)});
  }
  void emit(float energy) { pool_.ledger_.emitted += {pool_.units(energy), 0}; }
  void push(const Particle& particle) { slot_.stack.push_back(particle); }
  bool pop(Particle& particle) {
    if (slot_.stack.empty()) return false;
    particle = slot_.stack.back();
    slot_.stack.pop_back();
    return true;
  }
  void fail(Fault fault) { pool_.ledger_.faults |= fault; }

 private:
  CpuHistoryPool& pool_;
  Slot& slot_;
};

[[gnu::flatten]] void HistoryPack::score(LaneSet lanes, const Score* scores) const {
  for_each_lane(lanes, [&](int lane) {
    CpuHistoryPool::Sink sink(*pool, *histories[lane]);
    voxgray::score(pool->view_, *histories[lane], scores[lane], sink);
  });
  pool->buffer_.step();  // here, so that totals leave the queue as fast as deposits are made
}

void HistoryPack::push(LaneSet lanes, const ElectronOf<float>* electrons) const {
  for_each_lane(lanes, [&](int lane) {
    CpuHistoryPool::Sink sink(*pool, *histories[lane]);
    push_if(true, electrons[lane], sink);
    // `follow` will read its voxel, which the photon may not have read.
    __builtin_prefetch(pool->view_.voxels + pool->view_.grid.voxel_at(electrons[lane].position));
  });
}

CpuHistoryPool::CpuHistoryPool(const TransportView& view, std::span<VoxelSums> sums,
                               InstructionSet instructions)
    : view_(view), flights_(flights_for(instructions)), buffer_(sums) {
  for (Slot& slot : slots_) free_.add(slot);
}

void CpuHistoryPool::start(std::uint64_t number) {
  while (free_.count == 0) fly_a_pack();
  auto& slot = static_cast<Slot&>(*free_.members[--free_.count]);
  slot.escaped = 0;
  slot.begin(number);
  run_to_next_flight(slot);
}

void CpuHistoryPool::start_from(const Particle& particle, std::uint64_t number) {
  drawn_ = particle;  // only the history's first event reads the feed, and `start` runs that
  view_.feed = {&drawn_, nullptr, number, 1};
  start(number);
}

void CpuHistoryPool::run_sealed(std::uint64_t number) {
  auto& slot = static_cast<Slot&>(*free_.members[--free_.count]);
  slot.escaped = 0;
  slot.begin(number);
  Sink sink(*this, slot);
  while (slot.next != Event::kHistoryEnd) {
    run_sealed_event(view_, slot, sink);
    end_particle_if_done(view_, slot, sink);
  }
  end_history(slot);
}

void CpuHistoryPool::finish() {
  while (free_.count < kSlots) fly_a_pack();
  buffer_.flush();
}

void CpuHistoryPool::run_to_next_flight(Slot& slot) {
  Sink sink(*this, slot);
  while (slot.next != Event::kHistoryEnd) {
    if (flights_ != nullptr) {
      if (slot.next == Event::kChargedFlight) return charged_.add(slot);
      if (slot.next == Event::kPhotonFlight) return photons_.add(slot);
    }
    advance(view_, slot, sink);
  }
  end_history(slot);
}

void CpuHistoryPool::end_history(Slot& slot) {
  ledger_.escaped += {units(slot.escaped), 0};
  if (!buffer_.add_history(slot.deposits)) ledger_.faults |= kTallyOverflow;
  slot.deposits.clear();
  free_.add(slot);
}

void CpuHistoryPool::fly_a_pack() {
  const bool charged = charged_.count >= photons_.count;
  Group& group = charged ? charged_ : photons_;
  const int count = std::min(group.count, flights_->lanes);
  History** const pack = group.members.data() + (group.count - count);
  std::fill(pack + count, pack + flights_->lanes, pack[0]);
  const auto fly = charged ? flights_->charged : flights_->photon;
  const LaneSet leaving = fly(view_, {pack, (LaneSet{1} << count) - 1, this});

  // The group's last member fills each gap. It lies in a higher lane, or was added since, so it is to stay.
  for_each_lane(leaving, [&](int lane) {
    auto& slot = static_cast<Slot&>(*pack[lane]);
    pack[lane] = group.members[--group.count];
    Sink sink(*this, slot);
    end_particle_if_done(view_, slot, sink);
    run_to_next_flight(slot);
  });
}

std::uint32_t CpuHistoryPool::units(float energy, float rounding) {
  if (view_.scale.holds(energy)) return view_.scale.units(energy, rounding);
  ledger_.faults |= kBadDeposit;
  return 0;
}

}  // namespace voxgray
