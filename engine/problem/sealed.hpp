#pragma once

#include <memory>
#include <vector>

#include "geometry/revolved_solid.hpp"
#include "physics/material.hpp"
#include "physics/nuclide.hpp"

/// The sealed sources of brachytherapy; engine/transport/sealed_flight.hpp tells how they are transported.
namespace voxgray {

/// The matter of a capsule or an applicator. +z points to its tip.
struct Assembly {
  std::vector<RevolvedSolid> solids;
  std::vector<Material> materials;

  bool operator==(const Assembly&) const = default;
};

struct Capsule {
  Assembly assembly;              // has an active solid, and no sector
  std::vector<Emission> photons;  // of one decay; from kMinEnergy up

  bool operator==(const Capsule&) const = default;
};

/// A place of a capsule: a seed's, or a stop of an afterloader's source.
struct Dwell {
  Pose pose;
  double share = 1;  // of the decays, relative to the others
};

struct Applicator {
  Assembly assembly;
  Pose pose;
};

/// A history is one decay in one of the dwells. The applicators and the seeds of all a problem's sealed
/// sources are there for the photons of them all, and for those of no other kind of source.
struct Sealed {
  std::shared_ptr<const Capsule> capsule;
  std::vector<Dwell> dwells;
  /// One capsule visits the dwells in turn, so they do not shade each other.
  bool afterloaded = false;
  std::vector<Applicator> applicators{};
  /// As TG-43 has it: each capsule is alone in water without end, whatever the phantom holds. The same for
  /// all of a problem's sealed sources.
  bool in_water = false;
};

}  // namespace voxgray
