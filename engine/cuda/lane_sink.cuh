#pragma once

#include <cstdint>

#include "core/fault.hpp"
#include "core/scratch.cuh"
#include "engine/cuda/history_pool.cuh"
#include "engine/cuda/launch.cuh"
#include "engine/problem/particle.hpp"

namespace voxgray {

/// A 64-bit sum in shared memory, which adds only 32 bits atomically.
struct SharedSum {
  std::uint32_t low, high;

  __device__ void add(std::uint32_t term) {
    if (atomicAdd(&low, term) + term < term) atomicAdd(&high, 1);
  }
  [[nodiscard]] __device__ Atomic64 value() const { return Atomic64{high} << 32 | low; }
};

/// A warp's part of the energy balance, in units of the EnergyScale.
struct EnergyLedger {
  SharedSum emitted, escaped;
};

/// Where one lane's history puts its deposits and secondaries: the GPU's sink (see history.hpp).
///
/// The histories' stacks are interleaved in global memory, so an entry lies `seats` after the one below it.
template <class Buffer>
class LaneSink {
 public:
  __device__ LaneSink(const Launch& launch, Buffer& buffer, EnergyLedger& ledger, PooledHistory& held)
      : launch_(launch), buffer_(buffer), ledger_(ledger), held_(held) {}

  __device__ void emit(float energy) { ledger_.emitted.add(units(energy)); }
  __device__ void escape(float energy) { ledger_.escaped.add(units(energy)); }

  __device__ std::uint32_t units(float energy, float rounding = 0.5f) {
    worst_energy_ = max(worst_energy_, float_bits(energy));
    return launch_.view.scale.units(energy, rounding);
  }

  __device__ void deposit(std::uint32_t voxel, float energy, float rounding) {
    buffer_.add(held_.seat(), held_.deposits, {voxel, units(energy, rounding)});
  }

  /// A full stack voids the launch, which the host then repeats with deeper ones.
  __device__ void push(const Particle& particle) {
    if (held_.stack_top >= launch_.stack_entries) {
      launch_.status->stack_overflowed = true;
      return;
    }
    VOXGRAY_ASSERT(particle.kind <= ParticleKind::kPhoton);  // a further kind would need another flag
    const Vec3 p = particle.position;
    const Vec3 d = particle.direction;
    StackedParticle& entry = launch_.stacks[held_.stack_top];
    held_.stack_top += launch_.seats;
    write_scratch(&entry.position_and_energy, float4{flagged(p.x, particle.from_source), p.y, p.z,
                                                     flagged(particle.energy, !has_charge(particle.kind))});
    write_scratch(&entry.direction_and_weight,
                  float4{d.x, d.y, d.z, flagged(particle.weight, annihilates(particle.kind))});
  }

  __device__ bool pop(Particle& particle) {
    if (held_.stack_top < launch_.seats) return false;
    held_.stack_top -= launch_.seats;
    const StackedParticle& entry = launch_.stacks[held_.stack_top];
    const float4 p = read_scratch(&entry.position_and_energy);
    const float4 d = read_scratch(&entry.direction_and_weight);
    const ParticleKind charged = signbit(d.w) ? ParticleKind::kPositron : ParticleKind::kElectron;
    particle = {.position = {fabsf(p.x), p.y, p.z},
                .direction = {d.x, d.y, d.z},
                .energy = fabsf(p.w),
                .weight = fabsf(d.w),
                .kind = signbit(p.w) ? ParticleKind::kPhoton : charged,
                .from_source = signbit(p.x)};
    return true;
  }

  __device__ void fail(Fault fault) { atomicOr(&launch_.status->tally.faults, fault); }

  /// All lanes call it. Hands in the ledger, and checks all the lane's deposits at once, which keeps a branch
  /// out of each.
  __device__ void finish() {
    __syncwarp();
    if (lane() == 0) {
      atomicAdd(&launch_.status->emitted, ledger_.emitted.value());
      atomicAdd(&launch_.status->escaped, ledger_.escaped.value());
    }
    if (!launch_.view.scale.holds(float_from_bits(worst_energy_))) fail(kBadDeposit);
  }

 private:
  /// Keeps a flag in the sign of a number that is never negative; see StackedParticle.
  __device__ static float flagged(float value, bool flag) { return copysignf(value, flag ? -1.0f : 1.0f); }

  const Launch& launch_;
  Buffer& buffer_;
  EnergyLedger& ledger_;
  PooledHistory& held_;             // whichever history the lane holds at the time
  std::uint32_t worst_energy_ = 0;  // the greatest bits of any; see EnergyScale::holds
};

}  // namespace voxgray
