#pragma once

#include <cstdint>

namespace voxgray {

/// What can go wrong inside a history. Transport cannot throw, so it sets these bits, and any of them fails
/// the run.
enum Fault : std::uint8_t {
  kBadDeposit = 1,     ///< negative, not a number, or beyond the fixed-point range
  kTallyOverflow = 2,  ///< a history's total in one voxel is beyond that range
  kLostParticle = 4,   ///< its position or direction is not a number, or it never ends
};

}  // namespace voxgray
