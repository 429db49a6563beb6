#pragma once

#include <cstdint>

namespace voxgray {

enum class ParticleKind : std::uint8_t { kElectron, kPositron, kPhoton };

}  // namespace voxgray
