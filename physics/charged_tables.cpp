#include "physics/charged_tables.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>

#include "physics/annihilation.hpp"
#include "physics/bremsstrahlung.hpp"
#include "physics/composition.hpp"
#include "physics/elastic.hpp"
#include "physics/goudsmit_saunderson.hpp"
#include "physics/quadrature.hpp"
#include "physics/stopping_power.hpp"

namespace voxgray {
namespace {

constexpr std::array kCharges{ParticleKind::kElectron, ParticleKind::kPositron};

/// function(kind, energy) for each charge and each of the first nodes of ChargedGrid.
template <class Function>
auto tabulate(int nodes, Function function) {
  std::array<std::vector<decltype(function(kCharges[0], 0.0))>, 2> tables;
  for (std::size_t charge = 0; charge < 2; ++charge) {
    for (int node = 0; node < nodes; ++node) {
      tables[charge].push_back(function(kCharges[charge], ChargedGrid::energy(node)));
    }
  }
  return tables;
}

/// The rates that depend on the material alone.
struct MaterialRates {
  double scattering, electron_scattering, photons, soft_radiation;
};

std::array<std::vector<MaterialRates>, 2> material_rates(const Material& material, double photon_threshold,
                                                         int nodes) {
  // Without its kinematic factor, the scattering power changes slowly enough for a coarse grid.
  const ElasticScattering elastic(material);
  const auto kinematic = [](double energy) { return momentum_squared(energy) * beta_squared(energy); };
  std::array<std::array<double, CoarseGrid::kNodes + 1>, 2> reduced{};
  for (std::size_t charge = 0; charge < 2; ++charge) {
    for (int node = 0; node < CoarseGrid::kNodes; ++node) {
      const double energy = CoarseGrid::energy(node);
      reduced[charge][node] = elastic.scattering_power(kCharges[charge], energy) * kinematic(energy);
    }
  }
  return tabulate(nodes, [&](ParticleKind kind, double energy) {
    const auto [node, fraction] = CoarseGrid::locate(static_cast<float>(energy));
    const auto& table = reduced[static_cast<std::size_t>(kind)];
    const double scattering =
        std::lerp(table[node], table[node + 1], static_cast<double>(fraction)) / kinematic(energy);
    return MaterialRates{scattering, scattering * elastic.electron_share(),
                         bremsstrahlung_rate(material, energy, photon_threshold),
                         radiative_stopping_power(material, energy, photon_threshold)};
  });
}

}  // namespace

const Material& reference_water() {
  return *std::ranges::find(builtin_materials(), "water", &Material::name);
}

double collision_range(const Material& material, double energy) {
  const CollisionStoppingPower stopping(material, material.density);
  const auto per_log_energy = [&](double e) { return e / stopping(ParticleKind::kElectron, e); };
  return per_log_energy(kMinEnergy) + integrate_logarithmic(kMinEnergy, energy, 4, per_log_energy);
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
      const double power = water.scattering_power(ParticleKind::kElectron, CoarseGrid::energy(node + 1));
      const double strength =
          std::clamp(std::ldexp(limits.mass, -level) * power, kLeastStrength, limits.scattering);
      step_strengths_.push_back(strength);
      // A random hinge advances too far by K²/12. A step this much shorter has the true mean penetration.
      step_budgets_.push_back(static_cast<float>(2 * std::tanh(strength / 2)));
    }
  }
}

void ChargedTables::add_distributions(std::span<const Material> materials, double max_energy) {
  const int nodes = CoarseGrid::nodes_up_to(max_energy);
  const std::size_t steps = step_strengths_.size();
  const GoudsmitSaunderson series(step_strengths_[steps - CoarseGrid::kNodes + nodes - 1]);
  deflections_.resize(materials.size() * 2 * steps);
  stretches_.resize(deflections_.size());
  photon_shares_.resize(materials.size() * CoarseGrid::kNodes);
  for (std::size_t material = 0; material < materials.size(); ++material) {
    const ElasticScattering elastic(materials[material]);
    for (int node = 0; node < nodes; ++node) {
      const double energy = CoarseGrid::energy(node);
      photon_shares_[material * CoarseGrid::kNodes + node] =
          bremsstrahlung_quantiles(materials[material], energy, photon_threshold_);
      for (std::size_t charge = 0; charge < 2; ++charge) {
        const std::vector<double> shares = elastic.transport_shares(kCharges[charge], energy, series.edges());
        Deflection deflection{};
        double strength = 0;
        for (std::size_t step = node; step < steps; step += CoarseGrid::kNodes) {
          if (step_strengths_[step] != strength) {
            strength = step_strengths_[step];
            deflection = series.deflection(shares, strength);
          }
          const std::size_t table = (2 * material + charge) * steps + step;
          deflections_[table] = deflection.one_minus_cos;
          stretches_[table] = static_cast<float>(1 / (1 - deflection.unscattered));
        }
      }
    }
  }
}

void ChargedTables::add_rates(std::span<const Material> materials, std::span<const Medium> media,
                              double max_energy) {
  const int nodes = ChargedGrid::nodes_up_to(max_energy);
  std::vector<std::array<std::vector<MaterialRates>, 2>> by_material;
  for (const Material& material : materials) {
    by_material.push_back(material_rates(material, photon_threshold_, nodes));
  }
  std::map<double, std::array<std::vector<CollisionMoments>, 2>> by_threshold;
  rates_.resize(media.size() * 2 * ChargedGrid::kNodes);
  hard_rates_.resize(rates_.size());
  for (std::size_t index = 0; index < media.size(); ++index) {
    const Medium& medium = media[index];
    if (!by_threshold.contains(medium.threshold)) {
      by_threshold[medium.threshold] = tabulate(nodes, [&](ParticleKind kind, double energy) {
        return collision_moments(kind, energy, medium.threshold);
      });
    }
    const double electrons = electrons_per_gram(materials[medium.material]);
    const auto unrestricted =
        tabulate(nodes, CollisionStoppingPower(materials[medium.material], medium.density));
    for (std::size_t charge = 0; charge < 2; ++charge) {
      for (int node = 0; node < nodes; ++node) {
        const double energy = ChargedGrid::energy(node);
        const MaterialRates& own = by_material[medium.material][charge][node];
        const CollisionMoments& moments = by_threshold[medium.threshold][charge][node];
        // With a threshold near the I-value, free collisions could claim more than Bethe's total.
        const double hard_loss = std::min(electrons * moments.hard_loss, 0.75 * unrestricted[charge][node]);
        const double free_electrons = hard_loss > 0 ? hard_loss / moments.hard_loss : 0;
        const double stopping = unrestricted[charge][node] - hard_loss + own.soft_radiation;
        // Hard collisions deflect the primary themselves, so their part of Z(Z + 1) is taken out.
        const double scattering =
            own.scattering - std::min(free_electrons * moments.hard_scattering, own.electron_scattering);
        const double collisions = own.photons + free_electrons * moments.hard_rate;
        const double annihilations =
            kCharges[charge] == ParticleKind::kPositron ? electrons * annihilation_cross_section(energy) : 0;
        const auto jump = static_cast<double>(
            straggling_jump(static_cast<float>(energy), static_cast<float>(medium.threshold)));
        const double straggling = std::min(electrons * moments.soft_variance, 0.5 * stopping * jump);
        const std::size_t i = (2 * index + charge) * ChargedGrid::kNodes + node;
        rates_[i] = {static_cast<float>(stopping), static_cast<float>(scattering),
                     static_cast<float>(collisions + annihilations), static_cast<float>(straggling)};
        hard_rates_[i] = {static_cast<float>(own.photons), static_cast<float>(collisions)};
      }
    }
  }
}

double ChargedTables::range_coefficient(int medium, double energy) const {
  const ChargedRates* nodes = &rates_[static_cast<std::size_t>(medium) * 2 * ChargedGrid::kNodes];
  double range = 0;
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
