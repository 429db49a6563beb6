#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Reads a spectrum as SpekPy exports it, in EGSnrc's format, or from columns of text. A table of numbers may
/// stand for several spectra, so what neither its header nor the user tells is refused.
namespace voxgray {

/// What the user says of a table.
struct SpectrumHints {
  enum class Unit : std::uint8_t { kEv, kKev, kMev };
  enum class Energies : std::uint8_t { kCentres, kLowerEdges, kUpperEdges, kLines };
  enum class Values : std::uint8_t { kPerBin, kPerEnergy };
  static constexpr std::array<std::string_view, 3> kUnitNames{"eV", "keV", "MeV"};
  static constexpr std::array<std::string_view, 4> kEnergiesNames{"centres", "lower_edges", "upper_edges",
                                                                  "lines"};
  static constexpr std::array<std::string_view, 2> kValuesNames{"per_bin", "per_energy"};

  std::optional<Unit> unit{};
  std::optional<Energies> energies{};
  std::optional<Values> values{};
  std::string where{};  // "FILE: KEY" of the object that has those keys
};

/// In MeV. A line has no width.
struct SpectrumBin {
  double low = 0, high = 0;
  double weight = 0;  // relative number of particles
};

inline constexpr std::size_t kMaxSpectrumBins = 10'000;

/// The bins ascend, and are either all lines or each next to the one before. Throws InputError.
std::vector<SpectrumBin> read_spectrum_file(const std::filesystem::path& path, const SpectrumHints& hints);

}  // namespace voxgray
