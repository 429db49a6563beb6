#pragma once

#include <array>
#include <cstdint>
#include <string_view>

/// The cylinders of PMMA in which a CT's dose index is measured (docs/methods/scanners.md).
namespace voxgray {

enum class CtdiPhantom : std::uint8_t { kHead, kBody };
inline constexpr std::array<std::string_view, 2> kCtdiPhantomNames{"head", "body"};

/// Their sizes in mm. A *rod* is the PMMA in whose place a chamber would be.
namespace ctdi {
inline constexpr double kLength = 150, kRodDepth = 10, kRodLength = 100, kRodRadius = 5;
inline constexpr double kCentreWeight = 1.0 / 3;
inline constexpr std::array<std::string_view, 5> kRodNames{"centre", "top", "left", "bottom", "right"};

constexpr double radius(CtdiPhantom phantom) {
  return phantom == CtdiPhantom::kBody ? 160 : 80;
}
}  // namespace ctdi

}  // namespace voxgray
