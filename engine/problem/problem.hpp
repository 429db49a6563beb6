#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "core/particle_kind.hpp"
#include "core/vec3.hpp"
#include "engine/problem/beam.hpp"
#include "engine/problem/dose_parts.hpp"
#include "engine/problem/linac.hpp"
#include "engine/problem/phase_space.hpp"
#include "engine/problem/scanner.hpp"
#include "engine/problem/sealed.hpp"
#include "engine/problem/spectrum.hpp"
#include "geometry/phantom.hpp"
#include "geometry/structure.hpp"
#include "physics/material.hpp"
#include "physics/nuclide.hpp"

/// What the engine is asked to simulate, as plain values. Lengths are in mm and patient coordinates (LPS).
/// Whoever adds a field to a type here must also give it a number in engine/fingerprint.cpp.
namespace voxgray {

/// Isotropic and uniform in a box.
struct BoxEmitter {
  Vec3d min, max;
};

/// Isotropic.
struct PointEmitter {
  Vec3d position;
};

/// Isotropic, and uniform within each voxel of a grid of its own. Only what lies inside the phantom emits.
struct VoxelEmitter {
  Grid grid;
  std::vector<float> weights;  // relative; finite, and none negative
};

/// One source of particles. Its kind is the alternative that `shape` holds. Beams and emitters are *sampled*:
/// transport draws their particles as it goes. The next four are *fed*: they bring particles of their own,
/// which are made before transport (engine/sources/feeder.hpp), and ignore `spectrum`. So do *sealed*
/// sources, which have a transport of their own.
struct Source {
  ParticleKind particle = ParticleKind::kPhoton;
  Spectrum spectrum;
  std::variant<Beam, BoxEmitter, PointEmitter, VoxelEmitter, PhaseSpace, Plan, ShapedBeam, Scanner, Sealed>
      shape;
  /// Each history picks one of the problem's sources at random, with a chance in proportion to this.
  double weight = 1;
  /// Stands for the particle and its spectrum; a history is then one decay. Not for a beam.
  std::optional<Nuclide> nuclide = std::nullopt;
};

enum class DensityEffect : std::uint8_t {
  kLocal,    ///< at each voxel's density
  kNominal,  ///< at the material's own density, as the Fano theorem needs
};

/// What is left unset follows from the problem; engine/model/settings.cpp has the rules.
struct TransportOptions {
  std::optional<double> electron_cutoff;  // 0.001 to 1 MeV
  std::optional<double> photon_cutoff;    // 0.001 to 50 MeV
  std::optional<double> step_scattering;  // longest step in transport mean free paths, 0.01 to 1
  std::optional<double> step_mass;        // longest step in g/cm² of water, 1e-5 to 10
  DensityEffect density_effect = DensityEffect::kLocal;
};

enum class DoseQuantity : std::uint8_t {
  kToMedium,
  kToWater,  ///< to a small cavity of water in the medium (Bragg-Gray); for a sealed source, its kerma
};

/// A validated description of what to simulate. The large parts are shared and never change, so a problem is
/// cheap to copy, and a Simulator can tell by their addresses that it has seen them before. Neither is null.
struct Problem {
  static constexpr std::uint64_t kMaxHistories = 1'000'000'000'000'000;

  std::shared_ptr<const Phantom> phantom = std::make_shared<const Phantom>();
  std::vector<Material> materials;
  std::vector<Source> sources;
  TransportOptions transport;
  DoseQuantity dose_quantity = DoseQuantity::kToMedium;
  /// Those whose mean doses get an uncertainty.
  std::shared_ptr<const std::vector<Structure>> structures = std::make_shared<const std::vector<Structure>>();
  std::uint64_t histories = 0;
  std::uint64_t seed = 1;
  /// For each voxel, the Gy per history from the sources' alphas and recoils, which are not transported. It
  /// is null unless a nuclide has some.
  std::shared_ptr<const std::vector<float>> alpha_dose{};
  /// Asks for the dose in parts, in which a problem with alphas is given anyway.
  bool in_parts = false;

  [[nodiscard]] bool has_parts() const { return in_parts || alpha_dose != nullptr; }
  [[nodiscard]] bool has_sealed() const {
    return std::ranges::any_of(sources,
                               [](const Source& each) { return std::holds_alternative<Sealed>(each.shape); });
  }
};

}  // namespace voxgray
