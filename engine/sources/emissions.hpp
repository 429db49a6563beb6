#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/problem/problem.hpp"
#include "engine/sources/source_view.hpp"

/// A source's spectrum or nuclide as a list of emissions: lines and bins, each with a yield per history.
namespace voxgray {

/// The yields sum to one.
std::vector<Emission> spectrum_emissions(ParticleKind particle, const Spectrum& spectrum);

/// What one history of a sampled source emits on average. A decay's particles below kMinEnergy become fewer
/// electrons of that energy, which carry as much and end on the spot; its positrons are raised to it. With a
/// `part`, it gives only the particles of that part of the dose.
std::vector<Emission> emissions_of(const Source& source, std::optional<DosePart> part = std::nullopt);

/// Those emissions in groups whose yields sum to one, or less in the last. A history draws once from each
/// group. The draws are independent, which keeps every mean; a true cascade would only change the noise.
std::vector<std::vector<Emission>> emission_groups(const Source& source,
                                                   std::optional<DosePart> part = std::nullopt);

/// One draw among them, with an alias table by their yields.
std::vector<SourceBin> bins_of(std::span<const Emission> emissions);

/// The same emissions in bins of at most 1 % of their energy, within which a cross section hardly changes.
std::vector<Emission> in_narrow_bins(std::span<const Emission> emissions);

/// Removes those without a yield, whose energies must not count.
void drop_empty(std::vector<Emission>& emissions);

/// The most energy that a particle of these emissions carries, with a positron's 2mc².
double most_carried(std::span<const Emission> emissions);

}  // namespace voxgray
