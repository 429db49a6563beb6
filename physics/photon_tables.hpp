#pragma once

#include <span>
#include <vector>

#include "physics/material.hpp"
#include "physics/photon_view.hpp"

namespace voxgray {

/// Builds and owns what photons need in each material, from EPDL97 and EADL (data/README.md). A material's
/// cross section is the sum of its elements', by mass. K and L shells that bind by more than the cutoff are
/// followed: their edges are sharp, and their vacancies relax. Other edges are spread over one interval of
/// PhotonGrid.
class PhotonTables {
 public:
  PhotonTables(std::span<const Material> materials, double cutoff, double max_energy);

  /// `place` takes a vector and returns where the back end keeps its elements.
  template <class Place>
  [[nodiscard]] PhotonView view(Place&& place) const {
    return {place(cross_sections_),       place(energy_transfers_), place(angles_),
            place(pair_shares_),          place(first_shells_),     place(shells_),
            place(shell_cross_sections_), place(transitions_),      place(kermas_),
            static_cast<float>(cutoff_)};
  }
  [[nodiscard]] PhotonView view() const {
    return view([](const auto& elements) { return elements.data(); });
  }

  /// Whether any of the material's shells is followed.
  [[nodiscard]] bool has_shells(int material) const {
    return first_shells_[material + 1] > first_shells_[material];
  }

 private:
  void add_distributions(std::span<const Material> materials, double max_energy);
  void add_shells(const Constituent& part);
  void find_fluorescence();
  void add_cross_sections(const Material& material, std::size_t index, double max_energy);

  double cutoff_;
  std::vector<PhotonCrossSections> cross_sections_;
  std::vector<float> energy_transfers_, kermas_;
  std::vector<QuantileTable> angles_, pair_shares_;
  std::vector<int> first_shells_{0};
  std::vector<Shell> shells_;
  std::vector<float> shell_cross_sections_;
  std::vector<ShellTransition> transitions_;
};

}  // namespace voxgray
