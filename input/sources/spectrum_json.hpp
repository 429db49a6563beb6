#pragma once

#include "engine/problem/spectrum.hpp"
#include "input/language/locator.hpp"

/// A spectrum, from and to JSON.
namespace voxgray {

/// From the keys edges_MeV and weights.
Spectrum read_binned_spectrum(const JsonNode& node, Range energies);

/// From a source's keys: `energy_MeV`, perhaps with `energy_fwhm_MeV`; or `spectrum`, which is bins, lines or
/// a file. It reads the file.
Spectrum read_source_spectrum(const JsonNode& source, const Locator& locator);

/// In bins, or in lines if it has those.
Json spectrum_json(const Spectrum& spectrum);

/// The one key that stands for it in a source.
Json source_spectrum_json(const Spectrum& spectrum);

}  // namespace voxgray
