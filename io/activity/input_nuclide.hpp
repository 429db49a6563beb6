#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/constants.hpp"
#include "io/input.hpp"
#include "io/json_node.hpp"
#include "physics/nuclide.hpp"

/// The input's nuclides. All functions throw InputError.
namespace voxgray {

inline constexpr std::size_t kMaxEmissions = 10'000;
inline constexpr Range kEmissionEnergyRange{0, kMaxEnergy};
inline constexpr Range kYieldRange{0, Nuclide::kMaxYield};
/// Relative. Published half-lives of one nuclide differ by less.
inline constexpr double kSameHalfLife = 0.02;

/// A name from the library, or the user's own name, half-life and emissions.
Nuclide read_nuclide(const JsonNode& node, Input& input);

/// Whether the library has this very nuclide.
bool is_built_in(const Nuclide& nuclide);

/// "physical", or an effective half-life, which cannot be longer.
std::optional<double> read_half_life(const JsonNode& node, const Nuclide& nuclide);

/// The CSV file of docs/nuclides.md.
std::vector<Emission> read_emission_table(const std::filesystem::path& path,
                                          std::vector<std::string>& warnings);

}  // namespace voxgray
