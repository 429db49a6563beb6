#include "physics/charged_tables.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <map>
#include <tuple>
#include <utility>

#include "core/large_arrays.hpp"
#include "core/parallel.hpp"
#include "physics/annihilation.hpp"
#include "physics/bremsstrahlung.hpp"
#include "physics/composition.hpp"
#include "physics/elastic.hpp"
#include "physics/goudsmit_saunderson.hpp"
#include "physics/quadrature.hpp"
#include "physics/stopping_power.hpp"

namespace voxgray {
namespace {

/// In the order of charge_index.
constexpr std::array kCharges{ParticleKind::kElectron, ParticleKind::kPositron};
static_assert(kCharges.size() == kChargeCount);

template <class T>
using ByCharge = std::array<std::vector<T>, kChargeCount>;

/// function(kind, energy) for each charge and each of the first nodes of ChargedGrid.
template <class Function>
auto tabulate(int nodes, const Function& function) {
  ByCharge<decltype(function(kCharges[0], 0.0))> tables;
  for (std::size_t charge = 0; charge < kChargeCount; ++charge) {
    for (int node = 0; node < nodes; ++node) {
      tables[charge].push_back(function(kCharges[charge], ChargedGrid::energy(node)));
    }
  }
  return tables;
}

ByCharge<double> stopping_powers(const Material& material, double density, int nodes) {
  const CollisionStoppingPower stopping(material, density);
  ByCharge<double> tables;
  for (int node = 0; node < nodes; ++node) {
    const double energy = ChargedGrid::energy(node);
    const double correction = stopping.density_correction(energy);
    for (std::size_t charge = 0; charge < kChargeCount; ++charge)
      tables[charge].push_back(stopping.with_correction(kCharges[charge], energy, correction));
  }
  return tables;
}

/// The rates that depend on the material alone.
struct MaterialRates {
  double scattering;           // 1/λ₁
  double electron_scattering;  // the atomic electrons' part of it
  double photons;              // emitted above the threshold
  double soft_radiation;       // the stopping power of those below it
};

ByCharge<MaterialRates> material_rates(const Material& material, double photon_threshold, int nodes) {
  // Without its kinematic factor, the scattering power changes slowly enough for a coarse grid.
  const ElasticScattering elastic(material);
  const auto kinematic = [](double energy) { return momentum_squared(energy) * beta_squared(energy); };
  std::array<std::array<double, CoarseGrid::kNodes + 1>, kChargeCount> reduced{};
  for (std::size_t charge = 0; charge < kChargeCount; ++charge) {
    for (int node = 0; node < CoarseGrid::kNodes; ++node) {
      const double energy = CoarseGrid::energy(node);
      reduced[charge][node] = elastic.scattering_power(kCharges[charge], energy) * kinematic(energy);
    }
  }
  return tabulate(nodes, [&](ParticleKind kind, double energy) {
    const auto [node, fraction] = CoarseGrid::locate(static_cast<float>(energy));
    const auto& table = reduced[charge_index(kind)];
    const double scattering =
        std::lerp(table[node], table[node + 1], static_cast<double>(fraction)) / kinematic(energy);
    return MaterialRates{scattering, scattering * elastic.electron_share(),
                         bremsstrahlung_rate(material, energy, photon_threshold),
                         radiative_stopping_power(material, energy, photon_threshold)};
  });
}

/// Bethe's stopping power divided at a threshold, per gram.
struct Collisions {
  double electrons;
  double soft_loss, soft_variance;
  double hard_rate, hard_scattering;

  Collisions(double unrestricted, double electrons_in_gram, const CollisionMoments& moments)
      : electrons(electrons_in_gram), soft_variance(electrons * moments.soft_variance) {
    // With a threshold near the I-value, collisions with free electrons could claim more than the whole
    // stopping power. Fewer electrons then count as free. The share that they may claim is a judgement.
    constexpr double kMostHardShare = 0.75;
    constexpr double kNextToNothing = 1e-100;  // for an energy too low for any hard collision
    const double free =
        std::min(electrons, kMostHardShare * unrestricted / std::max(moments.hard_loss, kNextToNothing));
    soft_loss = unrestricted - free * moments.hard_loss;
    hard_rate = free * moments.hard_rate;
    hard_scattering = free * moments.hard_scattering;
  }
};

/// One node of a medium's tables.
std::pair<ChargedRates, HardRates> combine(ParticleKind kind, double energy, double threshold,
                                           const MaterialRates& material, const Collisions& collisions) {
  const double stopping = collisions.soft_loss + material.soft_radiation;
  // Hard collisions deflect the primary themselves, so their part of Z(Z + 1) is taken out.
  const double scattering =
      material.scattering - std::min(collisions.hard_scattering, material.electron_scattering);
  const double survivable = material.photons + collisions.hard_rate;
  const double annihilations =
      annihilates(kind) ? collisions.electrons * annihilation_cross_section(energy) : 0;
  const auto jump =
      static_cast<double>(straggling_jump(static_cast<float>(energy), static_cast<float>(threshold)));
  // With this limit, sample_straggling takes at most half of the mean loss away.
  const double straggling = std::min(collisions.soft_variance, 0.5 * stopping * jump);
  return {{static_cast<float>(stopping), static_cast<float>(scattering),
           static_cast<float>(survivable + annihilations), static_cast<float>(straggling)},
          {static_cast<float>(material.photons), static_cast<float>(survivable)}};
}

}  // namespace

const Material& reference_water() {
  return builtin_material("water");
}

double collision_range(const Material& material, double energy) {
  const CollisionStoppingPower stopping(material, material.density);
  const auto per_log_energy = [&](double e) { return e / stopping(ParticleKind::kElectron, e); };
  constexpr int kPanels = 4;
  return per_log_energy(kMinEnergy) + integrate_logarithmic(kMinEnergy, energy, kPanels, per_log_energy);
}

ChargedTables::ChargedTables(std::span<const Material> materials, std::span<const Medium> media,
                             StepLimits limits, double photon_threshold, double max_energy)
    : photon_threshold_(photon_threshold) {
  add_steps(limits);
  add_distributions(materials, max_energy);
  add_rates(materials, media, max_energy);
}

void ChargedTables::add_steps(StepLimits limits) {
  // About ten collisions at the highest energy. Shorter steps would need ever more Legendre terms.
  constexpr double kLeastStrength = 2e-6;
  const ElasticScattering water(reference_water());
  for (int level = 0; level < limits.levels; ++level) {
    for (int node = 0; node < CoarseGrid::kNodes; ++node) {
      // At the interval's top, where scattering is weakest, so that no energy in it exceeds the limit on
      // mass.
      const double power = water.scattering_power(ParticleKind::kElectron, CoarseGrid::energy(node + 1));
      const double mass = std::ldexp(limits.mass, -level);
      const double most_strength = level == 0 ? limits.scattering : limits.scattering / 2;
      const double strength = std::clamp(mass * power, kLeastStrength, most_strength);
      step_strengths_.push_back(strength);
      // On a path K, the true mean advance is 1 - exp(-K). With a random hinge, a path B advances by
      // B (1 + exp(-K)) / 2. The two are equal for B = 2 tanh(K/2), which is shorter by a share K²/12.
      step_budgets_.push_back(static_cast<float>(2 * std::tanh(strength / 2)));
    }
  }
}

void ChargedTables::add_distributions(std::span<const Material> materials, double max_energy) {
  const int nodes = CoarseGrid::nodes_up_to(max_energy);
  const std::size_t steps = step_strengths_.size();
  const double least_strength =
      step_strengths_[steps - CoarseGrid::kNodes + nodes - 1];  // last level, top node
  const GoudsmitSaunderson series(least_strength);
  deflections_ = large_vector<QuantileTable>(materials.size() * kChargeCount * steps);
  stretches_.resize(deflections_.size());
  photon_shares_.resize(materials.size() * CoarseGrid::kNodes);
  const std::vector<ElasticScattering> elastic(materials.begin(), materials.end());
  // A task for each material and node, so that a phantom of one material uses all cores too.
  for_each_in_parallel(materials.size() * nodes, [&](std::size_t task) {
    const std::size_t material = task / nodes;
    const std::size_t node = task % nodes;
    const double energy = CoarseGrid::energy(static_cast<int>(node));
    photon_shares_[material * CoarseGrid::kNodes + node] =
        bremsstrahlung_quantiles(materials[material], energy, photon_threshold_);
    for (std::size_t charge = 0; charge < kChargeCount; ++charge) {
      const std::vector<double> shares =
          elastic[material].transport_shares(kCharges[charge], energy, series.edges());
      // This node's step at each level. Levels often have the same strength, and then share the work.
      Deflection deflection{};
      double strength = 0;
      for (std::size_t step = node; step < steps; step += CoarseGrid::kNodes) {
        if (step_strengths_[step] != strength) {
          strength = step_strengths_[step];
          deflection = series.deflection(shares, strength);
        }
        const std::size_t table = (kChargeCount * material + charge) * steps + step;
        deflections_[table] = deflection.one_minus_cos;
        stretches_[table] = static_cast<float>(1 / (1 - deflection.unscattered));
      }
    }
  });
}

void ChargedTables::add_rates(std::span<const Material> materials, std::span<const Medium> media,
                              double max_energy) {
  const int nodes = ChargedGrid::nodes_up_to(1.001 * max_energy);  // rounding can add to an energy
  std::vector<ByCharge<MaterialRates>> by_material(materials.size());
  for_each_in_parallel(materials.size(), [&](std::size_t material) {
    by_material[material] = material_rates(materials[material], photon_threshold_, nodes);
  });
  std::map<double, ByCharge<CollisionMoments>> by_threshold;
  for (const Medium& medium : media) {
    if (by_threshold.contains(medium.threshold)) continue;
    by_threshold[medium.threshold] = tabulate(nodes, [&](ParticleKind kind, double energy) {
      return collision_moments(kind, energy, medium.threshold);
    });
  }
  const double water_electrons = electrons_per_gram(reference_water());
  const auto water = stopping_powers(reference_water(), reference_water().density, nodes);

  rates_ = large_vector<ChargedRates>(media.size() * kChargeCount * ChargedGrid::kNodes);
  hard_rates_ = large_vector<HardRates>(rates_.size());
  // A deposit that reads past the filled nodes fails the run.
  water_ratios_.resize(media.size() * ChargedGrid::kNodes, std::numeric_limits<float>::quiet_NaN());
  for_each_in_parallel(media.size(), [&](std::size_t index) {
    const Medium& medium = media[index];
    const double electrons = electrons_per_gram(materials[medium.material]);
    const auto unrestricted = stopping_powers(materials[medium.material], medium.density, nodes);
    for (std::size_t charge = 0; charge < kChargeCount; ++charge) {
      for (int node = 0; node < nodes; ++node) {
        const CollisionMoments& moments = by_threshold.at(medium.threshold)[charge][node];
        const Collisions collisions(unrestricted[charge][node], electrons, moments);
        const std::size_t i = (kChargeCount * index + charge) * ChargedGrid::kNodes + node;
        std::tie(rates_[i], hard_rates_[i]) =
            combine(kCharges[charge], ChargedGrid::energy(node), medium.threshold,
                    by_material[medium.material][charge][node], collisions);
        if (!is_electron(kCharges[charge])) continue;  // the electrons' ratio serves both
        water_ratios_[index * ChargedGrid::kNodes + node] = static_cast<float>(
            Collisions(water[charge][node], water_electrons, moments).soft_loss / collisions.soft_loss);
      }
    }
  });
}

double ChargedTables::range_coefficient(int medium, double energy) const {
  const ChargedRates* nodes = &rates_[static_cast<std::size_t>(medium) * kChargeCount * ChargedGrid::kNodes];
  double range = 0;  // an upper bound, by the lower stopping power of each interval
  double coefficient = 0;
  for (int node = 1; node < ChargedGrid::nodes_up_to(energy); ++node) {
    const double top = ChargedGrid::energy(node);
    range += (top - ChargedGrid::energy(node - 1)) /
             static_cast<double>(std::min(nodes[node - 1].stopping, nodes[node].stopping));
    coefficient = std::max(coefficient, range / (top * std::sqrt(top)));
  }
  return coefficient;
}

}  // namespace voxgray
