#pragma once

#include <cstdint>

#include "core/random.hpp"
#include "physics/continuous_loss.hpp"
#include "physics/energy_grid.hpp"
#include "physics/particle_properties.hpp"
#include "physics/quantile_table.hpp"

namespace voxgray {

enum class HardProcess : std::uint8_t { kBremsstrahlung, kCollision, kAnnihilation, kNone };

/// Cumulative rates of hard events per g/cm²: `collision` includes `bremsstrahlung`. Annihilation makes up
/// the rest of ChargedRates::collisions.
struct alignas(8) HardRates {
  float bremsstrahlung, collision;
};

/// What transport reads of the tables for electrons and positrons. ChargedTables builds and owns them. A
/// medium is a material at a density and with a production threshold.
///
/// The length of a step is counted in transport mean free paths, and is called its budget. It depends on the
/// energy and on a level, but not on the material, so there are few steps and each has its own table of
/// angles. Level zero is the usual step; level one is half of it, and each level above halves the limit on
/// its mass again.
struct ChargedView {
  const ChargedRates* rates;           // [medium][charge][ChargedGrid]
  const HardRates* hard_rates;         // likewise
  const float* step_budgets;           // [step] = [level][CoarseGrid]
  const QuantileTable* deflections;    // [material][charge][step]: 1 - cos, after one collision or more
  const float* stretches;              // likewise: one over the probability of any collision in the step
  const QuantileTable* photon_shares;  // [material][CoarseGrid]; see bremsstrahlung_quantiles
  const float* water_ratios;           // [medium][ChargedGrid]
  int step_count;
  float photon_threshold;  // the least energy of a bremsstrahlung photon that is followed

  /// The rates at an energy and their slopes, by linear interpolation.
  template <Floats Real>
  [[nodiscard]] HOST_DEVICE SlowingDown<Real> slowing_down(Int<Real> medium, Like<Real, ParticleKind> kind,
                                                           Real energy) const {
    const GridPointOf<Real> point = ChargedGrid::locate(energy);
    const Int<Real> node = index(medium, kind, point);
    const ChargedRatesOf<Real> a = look_up(rates, node);
    const ChargedRatesOf<Real> b = look_up(rates + 1, node);
    const Real f = point.fraction;
    const Real per_energy = ChargedGrid::inverse_width(energy);
    return {energy,
            {mix(a.stopping, b.stopping, f), mix(a.scattering, b.scattering, f),
             mix(a.collisions, b.collisions, f), mix(a.straggling, b.straggling, f)},
            {(b.stopping - a.stopping) * per_energy, (b.scattering - a.scattering) * per_energy,
             (b.collisions - a.collisions) * per_energy, 0}};
  }

  /// The restricted collision stopping power of water over that of the medium, for electrons.
  [[nodiscard]] HOST_DEVICE float water_ratio(int medium, float energy) const {
    const GridPoint point = ChargedGrid::locate(energy);
    const float* nodes = water_ratios + (medium * ChargedGrid::kNodes + point.node);
    return mix(read_only(nodes[0]), read_only(nodes[1]), point.fraction);
  }

  /// The number of the step that a particle of this energy takes at a level, and the level of such a number.
  template <Floats Real>
  HOST_DEVICE static Int<Real> step_at(Int<Real> level, Real energy) {
    return level * CoarseGrid::kNodes + CoarseGrid::locate(energy).node;
  }
  template <class Integer>
  HOST_DEVICE static Integer level_of(Integer step) {
    return step / CoarseGrid::kNodes;
  }

  /// The step's length in transport mean free paths.
  template <class Integer>
  [[nodiscard]] HOST_DEVICE Float<Integer> step_budget(Integer step) const {
    VOXGRAY_ASSERT(all((step >= 0) & (step < step_count)));
    return look_up(step_budgets, step);
  }

  /// 1 - cos of the step's whole deflection. A short step may have no collision at all. The highest words
  /// stand for that, and the others are stretched to cover the table.
  template <Words Bits, class Real = Float<Bits>>
  [[nodiscard]] HOST_DEVICE Real sample_deflection(Int<Bits> material, Like<Bits, ParticleKind> kind,
                                                   Int<Bits> step, Bits word) const {
    const Int<Real> table = (kChargeCount * material + charge_index(kind)) * step_count + step;
    const Real stretch = look_up(stretches, table);
    const Real one_minus_cos = smaller(QuantileTable::sample_among(deflections, table, word, stretch), 2.0f);
    const Mask<Real> unscattered = static_cast<Real>(word) * stretch > 0x1p32f;
    return select(unscattered, 0.0f, one_minus_cos);
  }

  /// Which hard event takes place, in proportion to the rates at the energy where it does.
  [[nodiscard]] HOST_DEVICE HardProcess sample_hard_process(int medium, ParticleKind kind, float energy,
                                                            float u) const {
    const GridPoint point = ChargedGrid::locate(energy);
    const int i = index(medium, kind, point);
    const float f = point.fraction;
    const float total = mix(rates[i].collisions, rates[i + 1].collisions, f);
    if (total <= 0) return HardProcess::kNone;
    const float value = u * total;
    if (value < mix(hard_rates[i].bremsstrahlung, hard_rates[i + 1].bremsstrahlung, f)) {
      return HardProcess::kBremsstrahlung;
    }
    const bool collides = value < mix(hard_rates[i].collision, hard_rates[i + 1].collision, f);
    const bool cannot_annihilate = is_electron(kind);
    return (collides || cannot_annihilate) ? HardProcess::kCollision : HardProcess::kAnnihilation;
  }

  /// The photon's energy, for a particle above the photon threshold.
  template <class Rng>
  HOST_DEVICE float sample_bremsstrahlung_energy(int material, float energy, Rng& rng) const {
    VOXGRAY_ASSERT(energy > photon_threshold);
    const int node = CoarseGrid::sample_node(energy, rng());
    const float place = photon_shares[material * CoarseGrid::kNodes + node].sample(rng());
    return clamped(photon_threshold * binary_exp(place * binary_log(energy / photon_threshold)),
                   photon_threshold, energy);
  }

 private:
  template <class Real>
  HOST_DEVICE static Int<Real> index(Int<Real> medium, Like<Real, ParticleKind> kind,
                                     GridPointOf<Real> point) {
    return (kChargeCount * medium + charge_index(kind)) * ChargedGrid::kNodes + point.node;
  }
};

}  // namespace voxgray
