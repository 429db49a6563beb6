#pragma once

#include <cstdint>

#include "core/fault.hpp"
#include "engine/cuda/launch.cuh"
#include "engine/transport/particle.hpp"

namespace voxgray {

/// Where one lane's history puts its deposits and secondaries.
template <class Buffer>
class LaneSink {
 public:
  __device__ LaneSink(const Launch& launch, Buffer& buffer) : launch_(launch), buffer_(buffer) {}

  __device__ std::uint32_t units(float energy) {
    if (!launch_.view.scale.holds(energy)) fail(kBadDeposit);
    return launch_.view.scale.units(energy);
  }

  __device__ void deposit(std::uint32_t voxel, float energy) { buffer_.add(voxel, units(energy)); }

  __device__ void push(const Particle& particle) {
    if (depth_ == launch_.stack_capacity) {
      launch_.status->stack_needed = depth_ + 1;
      return;
    }
    const Vec3 p = particle.position;
    const Vec3 d = particle.direction;
    StackedParticle& entry = at(depth_++);
    __stcg(&entry.position_and_energy, {flagged(p.x, particle.from_source), p.y, p.z,
                                        flagged(particle.energy, particle.kind == ParticleKind::kPhoton)});
    __stcg(&entry.direction_and_weight,
           {d.x, d.y, d.z, flagged(particle.weight, particle.kind == ParticleKind::kPositron)});
  }

  __device__ bool pop(Particle& particle) {
    if (depth_ == 0) return false;
    const StackedParticle& entry = at(--depth_);
    const float4 p = __ldcg(&entry.position_and_energy);
    const float4 d = __ldcg(&entry.direction_and_weight);
    const ParticleKind charged = signbit(d.w) ? ParticleKind::kPositron : ParticleKind::kElectron;
    particle = {{fabsf(p.x), p.y, p.z},
                {d.x, d.y, d.z},
                fabsf(p.w),
                fabsf(d.w),
                signbit(p.w) ? ParticleKind::kPhoton : charged,
                signbit(p.x)};
    return true;
  }

  __device__ void fail(Fault fault) { faults_ |= fault; }
  [[nodiscard]] __device__ std::uint32_t faults() const { return faults_; }

 private:
  __device__ static float flagged(float value, bool flag) { return copysignf(value, flag ? -1.0f : 1.0f); }

  __device__ StackedParticle& at(std::uint32_t depth) const {
    return launch_.stacks[(depth * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x];
  }

  const Launch& launch_;
  Buffer& buffer_;
  std::uint32_t depth_ = 0;
  std::uint32_t faults_ = 0;
};

}  // namespace voxgray
