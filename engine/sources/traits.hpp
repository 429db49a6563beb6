#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/problem/problem.hpp"

/// What general code may ask of a source, whatever its kind. None of it needs a table or a phantom.
namespace voxgray {

struct SourceTraits {
  std::vector<Emission> emissions{};   // what a history emits on average; every yield is above zero
  double history_energy = 0;           // MeV, the most that one history brings, counting weights
  bool fed = false;                    // see engine/sources/feeder.hpp
  bool sealed = false;                 // see engine/transport/sealed_flight.hpp
  std::optional<double> cell_width{};  // mm across the box, or an image's voxel, if it fills one
  bool allows_variance_reduction = true;
  std::optional<std::uint64_t> recorded_histories{};  // of a source that replays a record
};

SourceTraits traits_of(const Source& source);

/// False for a nuclide that emits nothing but alphas.
bool needs_transport(const Source& source);

/// The part of the dose that all of a fed source counts to: that of the particles with most of its energy.
DosePart part_of_fed(const Source& source);

/// The most energy that one particle brings, and so the most that any of its secondaries has.
double max_particle_energy(std::span<const Source> sources);

/// The most energy that one history brings. Both are kMinEnergy if there is nothing to transport.
double max_history_energy(std::span<const Source> sources);

/// The mean energy of a history's alphas and recoils.
double mean_alpha_energy(std::span<const Source> sources);

/// The history numbers of a run must stay below this, if a source replays recorded histories: history n of a
/// run is history n of the record. For the same reason, runs that are merged must then not share history
/// numbers, whatever their seeds.
std::optional<std::uint64_t> history_limit(std::span<const Source> sources);

}  // namespace voxgray
