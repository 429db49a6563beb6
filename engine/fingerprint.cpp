// Each field has a fixed number here, which is hashed with its value. Checkpoints store the results, so:
//
//   - a field keeps its number when it is moved or renamed, and a number is never given to another field;
//   - a new field takes the next number. It must be zero or empty where an earlier release's problem has no
//     such thing, because those fields are left out of the hash;
//   - the values of the enumerations that are hashed must stay.
//
// A struct is taken apart by a structured binding, which fails to compile when a field is added.
// tests/engine/fingerprint_test.cpp holds the hashes of an earlier release.
#include "engine/fingerprint.hpp"

#include <xxhash.h>

#include <bit>
#include <concepts>
#include <initializer_list>
#include <ranges>
#include <type_traits>

namespace voxgray {
namespace {

using Hash = std::uint64_t;

Hash combined(Hash hash, std::uint64_t word) {
  return XXH3_64bits_withSeed(&word, sizeof(word), hash);
}

struct Field {
  std::uint64_t number;
  Hash value;
};

/// The fields come in the order of their numbers.
Hash of_fields(std::initializer_list<Field> fields) {
  Hash hash = 0;
  for (const auto& [number, value] : fields) {
    if (value != 0) hash = combined(combined(hash, number), value);
  }
  return hash;
}

/// The hash of each type; zero for a value that is zero, empty or unset. They are members of one class so
/// that they can call each other in any order.
struct Hashes {
  /// Of about ten digits, so that a change of unit and back, as in a run's record, changes nothing.
  static Hash of(double value) {
    constexpr int kDroppedBits = 20;
    const double without_negative_zero = value + 0.0;
    return (std::bit_cast<std::uint64_t>(without_negative_zero) + (1U << (kDroppedBits - 1))) >> kDroppedBits;
  }
  template <class T>
    requires std::integral<T> || std::is_enum_v<T>
  static Hash of(T value) {
    return static_cast<Hash>(value);
  }
  template <class T>
  static Hash of(const std::optional<T>& value) {
    return value ? combined(1, of(*value)) : 0;
  }
  /// Texts, voxels and images are hashed as their bytes.
  template <std::ranges::range List>
  static Hash of(const List& list) {
    using Item = std::ranges::range_value_t<List>;
    if (list.empty()) return 0;
    if constexpr (std::integral<Item> || std::same_as<Item, float>) {
      return XXH3_64bits(list.data(), list.size() * sizeof(Item));
    } else {
      Hash hash = 0;
      for (const Item& item : list) hash = combined(hash, of(item));
      return hash;
    }
  }
  template <class T>
  static Hash of(const Vector3<T>& value) {
    return of_fields({{1, of(value.x)}, {2, of(value.y)}, {3, of(value.z)}});
  }

  static Hash of(const Grid& value) {
    const auto& [size, spacing, origin] = value;
    return of_fields({{1, of(size)}, {2, of(spacing)}, {3, of(origin)}});
  }
  static Hash of(const Fill& value) {
    const auto& [material, density] = value;
    return of_fields({{1, of(material)}, {2, of(density)}});
  }
  static Hash of(const Phantom& value) {
    const auto& [grid, fills, voxels] = value;
    return of_fields({{1, of(grid)}, {2, of(fills)}, {3, of(voxels)}});
  }
  static Hash of(const Constituent& value) {
    const auto& [atomic_number, mass_fraction] = value;
    return of_fields({{1, of(atomic_number)}, {2, of(mass_fraction)}});
  }
  static Hash of(const Material& value) {
    const auto& [name, density, mean_excitation, constituents] = value;
    return of_fields({{1, of(name)}, {2, of(density)}, {3, of(mean_excitation)}, {4, of(constituents)}});
  }
  static Hash of(const Structure& value) {
    const auto& [name, voxels, fractions, outside_volume] = value;
    return of_fields({{1, of(name)}, {2, of(voxels)}, {3, of(fractions)}, {4, of(outside_volume)}});
  }

  static Hash of(const Spectrum& value) {
    const auto& [edges, weights] = value;
    return of_fields({{1, of(edges)}, {2, of(weights)}});
  }
  static Hash of(const Emission& value) {
    const auto& [particle, low, high, yield] = value;
    return of_fields({{1, of(particle)}, {2, of(low)}, {3, of(high)}, {4, of(yield)}});
  }
  static Hash of(const HeavyLine& value) {
    const auto& [energy, yield] = value;
    return of_fields({{1, of(energy)}, {2, of(yield)}});
  }
  static Hash of(const Nuclide& value) {
    const auto& [name, half_life, emissions, alphas, recoils] = value;
    return of_fields(
        {{1, of(name)}, {2, of(half_life)}, {3, of(emissions)}, {4, of(alphas)}, {5, of(recoils)}});
  }

  static Hash of(const Beam& value) {
    const auto& [position, direction, field, field_distance, turn] = value;
    return of_fields(
        {{1, of(position)}, {2, of(direction)}, {3, of(field)}, {4, of(field_distance)}, {5, of(turn)}});
  }
  static Hash of(const BeamShaping& value) {
    const auto& [round, centre, spot] = value;
    return of_fields({{1, of(round)}, {2, of(centre)}, {3, of(spot)}});
  }
  static Hash of(const ShapedBeam& value) {
    const auto& [beam, shaping, particle, spectrum] = value;
    return of_fields({{1, of(beam)}, {2, of(shaping)}, {3, of(particle)}, {4, of(spectrum)}});
  }
  static Hash of(const BoxEmitter& value) {
    const auto& [min, max] = value;
    return of_fields({{1, of(min)}, {2, of(max)}});
  }
  static Hash of(const PointEmitter& value) {
    const auto& [position] = value;
    return of_fields({{1, of(position)}});
  }
  static Hash of(const VoxelEmitter& value) {
    const auto& [grid, weights] = value;
    return of_fields({{1, of(grid)}, {2, of(weights)}});
  }
  /// The checksum stands for what `read` returns.
  static Hash of(const PhaseSpace& value) {
    const auto& [checksum, histories, groups, largest_group, uses, most_energy, emissions, origin, axes,
                 read] = value;
    return of_fields({{1, of(checksum)},
                      {2, of(histories)},
                      {3, of(groups)},
                      {4, of(largest_group)},
                      {5, of(uses)},
                      {6, of(most_energy)},
                      {7, of(emissions)},
                      {8, of(origin)},
                      {9, of(axes)}});
  }

  static Hash of(const Mlc& value) {
    const auto& [name, boundaries, distance, height, tip_radius, transmission, leaf_gap, groove, hardens] =
        value;
    return of_fields({{1, of(name)},
                      {2, of(boundaries)},
                      {3, of(distance)},
                      {4, of(height)},
                      {5, of(tip_radius)},
                      {6, of(transmission)},
                      {7, of(leaf_gap)},
                      {8, of(groove)},
                      {9, of(hardens)}});
  }
  static Hash of(const OffAxis& value) {
    const auto& [radii, fluences, softening] = value;
    return of_fields({{1, of(radii)}, {2, of(fluences)}, {3, of(softening)}});
  }
  static Hash of(const ExtraFocal& value) {
    const auto& [sigmas, weights, energy_factor, spread] = value;
    return of_fields({{1, of(sigmas)}, {2, of(weights)}, {3, of(energy_factor)}, {4, of(spread)}});
  }
  static Hash of(const PrimaryCollimator& value) {
    const auto& [radius, edge] = value;
    return of_fields({{1, of(radius)}, {2, of(edge)}});
  }
  static Hash of(const Leakage& value) {
    const auto& [jaws, head] = value;
    return of_fields({{1, of(jaws[0])}, {2, of(jaws[1])}, {3, of(head)}});
  }
  static Hash of(const Wedge& value) {
    const auto& [name, kind, angle, atomic_number, distance, places, transmissions, scatter_weight,
                 scatter_sigma, tilt_factor] = value;
    return of_fields({{1, of(name)},
                      {2, of(kind)},
                      {3, of(angle)},
                      {4, of(atomic_number)},
                      {5, of(distance)},
                      {6, of(places)},
                      {7, of(transmissions)},
                      {8, of(scatter_weight)},
                      {9, of(scatter_sigma)},
                      {10, of(tilt_factor)}});
  }
  static Hash of(const Contamination& value) {
    const auto& [per_photon, mean_energy, sigma] = value;
    return of_fields({{1, of(per_photon)}, {2, of(mean_energy)}, {3, of(sigma)}});
  }
  static Hash of(const Linac& value) {
    const auto& [nominal_energy, flattened, axis_distance, spectrum, spot, off_axis, scatter_distance,
                 extra_focal, electrons, jaw_distances, mlc, fluence_per_mu, primary_collimator, leakage,
                 backscatter, second_mlc, wedges] = value;
    return of_fields({{1, of(nominal_energy)},
                      {2, of(flattened)},
                      {3, of(axis_distance)},
                      {4, of(spectrum)},
                      {5, of(spot)},
                      {6, of(off_axis)},
                      {7, of(scatter_distance)},
                      {8, of(extra_focal)},
                      {9, of(electrons)},
                      {10, of(jaw_distances)},
                      {11, of(mlc)},
                      {12, of(fluence_per_mu)},
                      {13, of(primary_collimator)},
                      {14, of(leakage)},
                      {15, of(backscatter[0])},
                      {16, of(backscatter[1])},
                      {17, of(second_mlc)},
                      {18, of(wedges)}});
  }
  static Hash of(const ControlPoint& value) {
    const auto& [meterset, gantry, collimator, couch, jaws, leaves, travel, second_leaves, wedge_in] = value;
    return of_fields({{1, of(meterset)},
                      {2, of(gantry)},
                      {3, of(collimator)},
                      {4, of(couch)},
                      {5, of(jaws)},
                      {6, of(leaves)},
                      {7, of(travel)},
                      {8, of(second_leaves)},
                      {9, of(wedge_in)}});
  }
  static Hash of(const PlanBeam& value) {
    const auto& [linac, isocentre, position, points, leaves_along_y, wedge, wedge_orientation] = value;
    return of_fields({{1, of(linac)},
                      {2, of(isocentre)},
                      {3, of(position)},
                      {4, of(points)},
                      {5, of(leaves_along_y)},
                      {6, of(wedge)},
                      {7, of(wedge_orientation)}});
  }
  static Hash of(const Plan& value) {
    const auto& [linacs, beams] = value;
    return of_fields({{1, of(linacs)}, {2, of(beams)}});
  }

  static Hash of(const BowTie& value) {
    const auto& [material, angles, thicknesses] = value;
    return of_fields({{1, of(material)}, {2, of(angles)}, {3, of(thicknesses)}});
  }
  static Hash of(const TubeSweep& value) {
    const auto& [angles, z, exposure] = value;
    return of_fields({{1, of(angles)}, {2, of(z)}, {3, of(exposure)}});
  }
  static Hash of(const Scanner& value) {
    const auto& [spectrum, axis, source_distance, fan, width, bow_tie, sweeps] = value;
    return of_fields({{1, of(spectrum)},
                      {2, of(axis)},
                      {3, of(source_distance)},
                      {4, of(fan)},
                      {5, of(width)},
                      {6, of(bow_tie)},
                      {7, of(sweeps)}});
  }

  static Hash of(const Pose& value) {
    const auto& [position, direction, turn] = value;
    return of_fields({{1, of(position)}, {2, of(direction)}, {3, of(turn)}});
  }
  static Hash of(const RevolvedSolid& value) {
    const auto& [shape, z, radii, centre, sector, material, active] = value;
    return of_fields({{1, of(shape)},
                      {2, of(z)},
                      {3, of(radii)},
                      {4, of(centre)},
                      {5, of(sector)},
                      {6, of(material)},
                      {7, of(active)}});
  }
  static Hash of(const Assembly& value) {
    const auto& [solids, materials] = value;
    return of_fields({{1, of(solids)}, {2, of(materials)}});
  }
  static Hash of(const Capsule& value) {
    const auto& [assembly, photons] = value;
    return of_fields({{1, of(assembly)}, {2, of(photons)}});
  }
  static Hash of(const Dwell& value) {
    const auto& [pose, share] = value;
    return of_fields({{1, of(pose)}, {2, of(share)}});
  }
  static Hash of(const Applicator& value) {
    const auto& [assembly, pose] = value;
    return of_fields({{1, of(assembly)}, {2, of(pose)}});
  }
  static Hash of(const Sealed& value) {
    const auto& [capsule, dwells, afterloaded, applicators, in_water] = value;
    return of_fields(
        {{1, of(*capsule)}, {2, of(dwells)}, {3, of(afterloaded)}, {4, of(applicators)}, {5, of(in_water)}});
  }

  /// The kinds of source have fixed numbers too.
  static Hash of_kind(const Beam& kind) { return combined(0, of(kind)); }
  static Hash of_kind(const BoxEmitter& kind) { return combined(1, of(kind)); }
  static Hash of_kind(const PointEmitter& kind) { return combined(2, of(kind)); }
  static Hash of_kind(const VoxelEmitter& kind) { return combined(3, of(kind)); }
  static Hash of_kind(const PhaseSpace& kind) { return combined(4, of(kind)); }
  static Hash of_kind(const Plan& kind) { return combined(5, of(kind)); }
  static Hash of_kind(const ShapedBeam& kind) { return combined(6, of(kind)); }
  static Hash of_kind(const Scanner& kind) { return combined(7, of(kind)); }
  static Hash of_kind(const Sealed& kind) { return combined(8, of(kind)); }

  static Hash of(const Source& value) {
    const auto& [particle, spectrum, shape, weight, nuclide] = value;
    const Hash kind = std::visit([](const auto& each) { return of_kind(each); }, shape);
    return of_fields({{1, of(particle)}, {2, of(spectrum)}, {3, kind}, {4, of(weight)}, {5, of(nuclide)}});
  }

  static Hash of(const TransportOptions& value) {
    const auto& [electron_cutoff, photon_cutoff, step_scattering, step_mass, density_effect] = value;
    return of_fields({{1, of(electron_cutoff)},
                      {2, of(photon_cutoff)},
                      {3, of(step_scattering)},
                      {4, of(step_mass)},
                      {5, of(density_effect)}});
  }
  static Hash of(const TransportSettings& value) {
    const auto& [electron_cutoff, interface_cutoff, gas_cutoff, rejection_energy, photon_cutoff,
                 step_scattering, step_mass, density_effect, splitting, track_length, roulette,
                 sealed_kerma] = value;
    return of_fields({{1, of(electron_cutoff)},
                      {2, of(interface_cutoff)},
                      {3, of(gas_cutoff)},
                      {4, of(rejection_energy)},
                      {5, of(photon_cutoff)},
                      {6, of(step_scattering)},
                      {7, of(step_mass)},
                      {8, of(density_effect)},
                      {9, of(splitting)},
                      {10, of(track_length)},
                      {11, of(roulette - 1)},
                      {12, of(sealed_kerma)}});
  }
  static Hash of(const UncertaintyTarget& value) {
    const auto& [uncertainty, region, threshold, structure, isodose] = value;
    return of_fields(
        {{1, of(uncertainty)}, {2, of(region)}, {3, of(threshold)}, {4, of(structure)}, {5, of(isodose)}});
  }
};

}  // namespace

std::uint64_t fingerprint(const Phantom& phantom) {
  return Hashes::of(phantom);
}

std::uint64_t fingerprint(const std::vector<Structure>& structures) {
  return Hashes::of(structures);
}

std::uint64_t fingerprint(const Problem& problem, std::uint64_t of_phantom, std::uint64_t of_structures) {
  const auto& [phantom, materials, sources, transport, quantity, structures, histories, seed, alpha_dose,
               in_parts] = problem;
  return of_fields({{1, of_phantom},
                    {2, Hashes::of(materials)},
                    {3, Hashes::of(sources)},
                    {4, Hashes::of(transport)},
                    {5, Hashes::of(quantity)},
                    {6, of_structures},
                    {7, alpha_dose ? Hashes::of(*alpha_dose) : 0},
                    {8, Hashes::of(problem.has_parts())}});
}

std::uint64_t fingerprint(const Problem& problem) {
  return fingerprint(problem, fingerprint(*problem.phantom), fingerprint(*problem.structures));
}

std::uint64_t fingerprint(const TransportSettings& settings) {
  return of_fields({{1, Hashes::of(kTransportVersion)}, {2, Hashes::of(settings)}});
}

std::uint64_t fingerprint(const UncertaintyTarget& target) {
  return Hashes::of(target);
}

}  // namespace voxgray
