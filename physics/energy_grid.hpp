#pragma once

#include <cstdint>

#include "core/assert.hpp"
#include "core/math.hpp"

namespace voxgray {

template <class Real>
struct GridPointOf {
  Int<Real> node;  // at or below the energy
  Real fraction;   // of the way to the next node
};
using GridPoint = GridPointOf<float>;

/// The energies at which tables are kept: from 2⁻¹⁰ to 2⁶ MeV, with 2^Bits equal intervals in each octave.
///
/// That is how floats are laid out, so an energy's place needs no logarithm. Its exponent is the octave, the
/// first bits of its mantissa are the interval, and the other bits are the fraction.
template <int Bits>
struct EnergyGrid {
  static constexpr int kOctaves = 16;
  static constexpr int kNodes = (kOctaves << Bits) + 1;

  template <Floats Real>
  HOST_DEVICE static GridPointOf<Real> locate(Real energy) {
    const Word<Real> bits = float_bits(energy);
    const Word<Real> node = (bits - kFirstBits) >> kFractionBits;
    VOXGRAY_ASSERT(all(node < kNodes));
    return {static_cast<Int<Real>>(node), fraction_from_bits(bits << Bits)};
  }

  /// One of the two nodes around the energy, the nearer one more often, so that tables are interpolated on
  /// average. The word's lowest eight bits give a random part of an interval, which is added to the energy.
  template <Floats Real>
  HOST_DEVICE static Int<Real> sample_node(Real energy, Word<Real> word) {
    const Word<Real> dither = ((word & 0xffU) * 2 + 1) << (kFractionBits - 9);  // (byte + ½) / 256
    const Word<Real> node = (float_bits(energy) - kFirstBits + dither) >> kFractionBits;
    VOXGRAY_ASSERT(all(node < kNodes));
    return static_cast<Int<Real>>(node);
  }

  /// One over the width of the interval that holds the energy: 2^(Bits - e), where e is the energy's
  /// exponent.
  template <Floats Real>
  HOST_DEVICE static Real inverse_width(Real energy) {
    return float_from_bits(2 * kBitsOfOne + (Bits << kMantissaBits) - (float_bits(energy) & ~kMantissaMask));
  }

  static double energy(int node) {
    const std::uint32_t bits = kFirstBits + (static_cast<std::uint32_t>(node) << kFractionBits);
    return static_cast<double>(float_from_bits(bits));
  }

  /// How many nodes cover energies up to this one.
  static int nodes_up_to(double max_energy) { return locate(static_cast<float>(max_energy)).node + 2; }

 private:
  static constexpr int kFractionBits = kMantissaBits - Bits;
  static constexpr std::uint32_t kFirstBits = (kExponentBias - 10) << kMantissaBits;  // of node zero, 2⁻¹⁰
};

// Each is as coarse as its contents allow, to spare the cache. PhotonGrid's intervals are under 0.8 % wide.
using PhotonGrid = EnergyGrid<7>;   // photon cross sections
using ChargedGrid = EnergyGrid<5>;  // stopping and scattering powers
using AngleGrid = EnergyGrid<3>;    // photon scattering angles
using CoarseGrid = EnergyGrid<2>;   // distributions that change slowly with energy

}  // namespace voxgray
