#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace voxgray {

/// Pencil beams in water, as this engine transports them; data/linacs/make_kernels.py makes the table.
struct WaterKernels {
  static constexpr double kDeepest = 400;

  std::vector<double> photon_energies;
  std::vector<double> electron_means;  // of the spectra that a head's electrons may have
  std::vector<double> ring_edges, depths;
  /// By depth, ring and kernel, the photons' first: the share of the energy that a mm of the ring absorbs.
  std::vector<float> shares;

  [[nodiscard]] std::size_t count() const { return photon_energies.size() + electron_means.size(); }
  [[nodiscard]] std::size_t rings() const { return ring_edges.size() - 1; }

  /// All kernels of a ring, straight between the depths.
  void at(double depth, std::size_t ring, std::span<float> values) const;
};

const WaterKernels& water_kernels();

/// Shares an amount among the four nodes around an energy, as a cubic in its logarithm would.
void spread_over(std::span<const double> nodes, double energy, double amount, std::span<double> amounts);

}  // namespace voxgray
