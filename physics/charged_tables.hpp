#pragma once

#include <span>
#include <vector>

#include "physics/charged_view.hpp"
#include "physics/material.hpp"

namespace voxgray {

struct Medium {
  int material = 0;
  double density = 0;    // for the density effect
  double threshold = 0;  // of the collisions that make an electron to follow
};

struct StepLimits {
  double scattering = 0;  // transport mean free paths
  double mass = 0;        // g/cm² of water
  int levels = 1;
};

/// Builds and owns what electrons and positrons need in each medium.
class ChargedTables {
 public:
  ChargedTables(std::span<const Material> materials, std::span<const Medium> media, StepLimits limits,
                double photon_threshold, double max_energy);

  /// `place` takes a vector and returns where the back end keeps its elements.
  template <class Place>
  [[nodiscard]] ChargedView view(Place&& place) const {
    return {place(rates_),
            place(hard_rates_),
            place(step_budgets_),
            place(deflections_),
            place(stretches_),
            place(photon_shares_),
            place(water_ratios_),
            static_cast<int>(step_budgets_.size()),
            static_cast<float>(photon_threshold_)};
  }
  [[nodiscard]] ChargedView view() const {
    return view([](const auto& elements) { return elements.data(); });
  }

  /// The step's deflection has a mean cosine of exp(-strength).
  [[nodiscard]] double step_strength(int step) const { return step_strengths_[step]; }

  /// An `a` for which no electron up to this energy E goes further than a E^1.5 g/cm² on soft losses alone.
  [[nodiscard]] double range_coefficient(int medium, double energy) const;

 private:
  void add_steps(StepLimits limits);
  void add_distributions(std::span<const Material> materials, double max_energy);
  void add_rates(std::span<const Material> materials, std::span<const Medium> media, double max_energy);

  double photon_threshold_;
  std::vector<ChargedRates> rates_;
  std::vector<HardRates> hard_rates_;
  std::vector<double> step_strengths_;
  std::vector<float> step_budgets_;
  std::vector<QuantileTable> deflections_, photon_shares_;
  std::vector<float> stretches_, water_ratios_;
};

/// The built-in water, against which steps and cutoffs are measured.
const Material& reference_water();

/// The range of an electron in g/cm² by its collision stopping power.
double collision_range(const Material& material, double energy);

}  // namespace voxgray
