#pragma once

#include <cstdint>

#include "core/constants.hpp"
#include "core/random.hpp"
#include "physics/energy_grid.hpp"
#include "physics/quantile_table.hpp"

namespace voxgray {

enum class PhotonProcess : std::uint32_t { kCompton, kRayleigh, kPhotoelectric, kPair };

/// Cumulative cross sections in cm²/g, in the order of PhotonProcess: each includes those before it.
template <class Real>
struct alignas(kRowAlignment<Real, 4>) PhotonCrossSectionsOf {
  Real compton, rayleigh, photoelectric, total;

  /// The process whose part of the total holds a value. A uniform value below the total samples a process.
  [[nodiscard]] HOST_DEVICE Like<Real, PhotonProcess> process_at(Real value) const {
    return static_cast<Like<Real, PhotonProcess>>(static_cast<Int<Real>>(value >= compton) +
                                                  static_cast<Int<Real>>(value >= rayleigh) +
                                                  static_cast<Int<Real>>(value >= photoelectric));
  }
};
using PhotonCrossSections = PhotonCrossSectionsOf<float>;

/// A K or L shell whose vacancies can give photons above the cutoff.
struct Shell {
  float binding_energy;
  int first_transition, end_transition;
  float fluorescence = 0;  // the mean energy of the X-rays above the cutoff that a vacancy gives
};

/// One way in which such a vacancy is filled: by an X-ray if it is radiative, and else by an Auger electron.
struct ShellTransition {
  float probability;
  float energy;
  int first_vacancy, second_vacancy;  // shells, or kNoShell
  bool radiative;
};

inline constexpr int kNoShell = -1;
/// In place of a shell: the photon is not absorbed after all. Interpolation would spread an edge over an
/// interval of the grid. So a shell's cross section is continued to the node below its edge, and absorptions
/// below the binding energy are undone, like any other site of Woodcock tracking. That leaves the edge sharp.
inline constexpr int kBelowEdge = -2;

/// What transport reads of the photon tables of all materials. PhotonTables builds and owns them, and
/// photon_distributions.hpp has the models of the angles and shares.
struct PhotonView {
  static constexpr int kTabulatedAngles = 3;  // the processes before kPair

  const PhotonCrossSections* cross_sections;  // [material][PhotonGrid]
  const float* energy_transfers;              // [material][PhotonGrid]
  const QuantileTable* angles;                // [material][process][AngleGrid]
  const QuantileTable* pair_shares;           // [material][CoarseGrid]
  const int* first_shells;                    // [material + 1]
  const Shell* shells;
  const float* shell_cross_sections;  // [shell][PhotonGrid]
  const ShellTransition* transitions;
  const float* kermas;  // [material][PhotonGrid]; negative at the last node below an edge
  float cutoff;         // softer photons are absorbed on the spot

  template <class Real>
  [[nodiscard]] HOST_DEVICE PhotonCrossSectionsOf<Real> cross_sections_at(Int<Real> material,
                                                                          GridPointOf<Real> point) const {
    const Int<Real> node = material * PhotonGrid::kNodes + point.node;
    const PhotonCrossSectionsOf<Real> a = look_up(cross_sections, node);
    const PhotonCrossSectionsOf<Real> b = look_up(cross_sections + 1, node);
    const Real f = point.fraction;
    return {mix(a.compton, b.compton, f), mix(a.rayleigh, b.rayleigh, f),
            mix(a.photoelectric, b.photoelectric, f), mix(a.total, b.total, f)};
  }

  /// MeV per g/cm² given to Compton electrons and photoelectrons; what relaxation brings is not in it. Beside
  /// an edge, where interpolation cannot tell, it is too large for any use.
  template <class Real>
  [[nodiscard]] HOST_DEVICE Real energy_transfer(Int<Real> material, GridPointOf<Real> point) const {
    return value_at(energy_transfers, material, point);
  }

  /// E μ_tr/ρ in MeV per g/cm²: all that goes to charged particles, which leaves out only the X-rays of
  /// fluorescence and the photons of annihilation. Its edges are as sharp as those of the collisions.
  [[nodiscard]] HOST_DEVICE float kerma(int material, float energy, GridPoint point) const {
    const float* const nodes = kermas + (material * PhotonGrid::kNodes + point.node);
    const float below = read_only(nodes[0]);
    const float above = read_only(nodes[1]);
    float transfer = mix(magnitude(below), magnitude(above), point.fraction);
    if ((below < 0) | (above < 0)) [[unlikely]] {
      for (int shell = first_shells[material]; shell < first_shells[material + 1]; ++shell) {
        if (energy <= shells[shell].binding_energy)  // these absorptions are undone; see kBelowEdge
          transfer -= value_at(shell_cross_sections, shell, point) * (energy - shells[shell].fluorescence);
      }
    }
    return larger(transfer, 0.0f);
  }

  /// 1 - cos of the scattered photon, or of the photoelectron, whose energy is then the one to give. Only
  /// the low eight bits of `node_word` are used.
  template <Floats Real>
  [[nodiscard]] HOST_DEVICE Real sample_angle(Int<Real> material, Like<Real, PhotonProcess> process,
                                              Real energy, Word<Real> node_word, Word<Real> word) const {
    VOXGRAY_ASSERT(all(static_cast<Int<Real>>(process) < kTabulatedAngles));
    const Int<Real> table = material * kTabulatedAngles + static_cast<Int<Real>>(process);
    const Int<Real> node = AngleGrid::sample_node(energy, node_word);
    return smaller(QuantileTable::sample_among(angles, table * AngleGrid::kNodes + node, word), 2.0f);
  }

  /// The electron's kinetic energy; the positron has the rest of energy - 2mc².
  template <class Rng>
  HOST_DEVICE float sample_pair_energy(int material, float energy, Rng& rng) const {
    const std::uint32_t choices = rng();
    const int node = CoarseGrid::sample_node(energy, choices);
    const float share = pair_shares[material * CoarseGrid::kNodes + node].sample(rng());
    const bool electron_has_less = (choices >> 31) == 0;
    return (electron_has_less ? share : 1.0f - share) * (energy - 2 * kElectronMassF);
  }

  /// The shell that absorbs the photon, kNoShell for one that is not followed, or kBelowEdge.
  [[nodiscard]] HOST_DEVICE int sample_shell(int material, float energy, float u) const {
    const GridPoint point = PhotonGrid::locate(energy);
    const PhotonCrossSections sums = cross_sections_at(material, point);
    float left = u * (sums.photoelectric - sums.rayleigh);
    for (int shell = first_shells[material]; shell < first_shells[material + 1]; ++shell) {
      left -= value_at(shell_cross_sections, shell, point);
      if (left < 0) return energy > shells[shell].binding_energy ? shell : kBelowEdge;
    }
    return kNoShell;
  }

 private:
  template <class Real>
  HOST_DEVICE static Real value_at(const float* tables, Int<Real> table, GridPointOf<Real> point) {
    return interpolate(tables, table * PhotonGrid::kNodes + point.node, point.fraction);
  }
};

/// The energy that a free electron at rest takes when a photon scatters off it: E² x / (mc² + E x), with
/// x = 1 - cos.
template <Floats Real>
HOST_DEVICE Real compton_recoil(Real energy, Float<Real> one_minus_cos) {
  return square(energy) * one_minus_cos / (kElectronMassF + energy * one_minus_cos);
}

/// The energy that the photon keeps.
HOST_DEVICE float compton_energy(float energy, float one_minus_cos) {
  return energy - compton_recoil(energy, one_minus_cos);
}

}  // namespace voxgray
