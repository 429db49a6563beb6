#pragma once

#include <cstdint>

namespace voxgray {

// Enumerations that transport keeps in registers are whole words: narrower ones cost the GPU instructions.
enum class ParticleKind : std::uint32_t { kElectron, kPositron, kPhoton };

}  // namespace voxgray
