#pragma once

#include <cstdint>

#include "engine/model/settings.hpp"
#include "engine/problem/problem.hpp"
#include "engine/stopping.hpp"

/// Hashes that tell whether two tallies may be added. They are taken from the description of a run and not
/// from its tables, whose last bits depend on the machine's mathematical library.
namespace voxgray {

/// Raise it with any change, in code or data, that alters the mean of what a history scores with the same
/// settings. Histories that only use their random numbers otherwise can be added, as those of two back ends
/// are.
inline constexpr int kTransportVersion = 2;

/// Of every field but the histories and the seed, and so of each voxel of a CT. Checkpoints store it, so it
/// must stay the same in later releases.
std::uint64_t fingerprint(const Problem& problem);

/// The same in two steps, for a caller that keeps the fingerprints of the large parts.
std::uint64_t fingerprint(const Phantom& phantom);
std::uint64_t fingerprint(const std::vector<Structure>& structures);
std::uint64_t fingerprint(const Problem& problem, std::uint64_t of_phantom, std::uint64_t of_structures);

/// With kTransportVersion.
std::uint64_t fingerprint(const TransportSettings& settings);

std::uint64_t fingerprint(const UncertaintyTarget& target);

}  // namespace voxgray
