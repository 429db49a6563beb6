#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace voxgray {

/// The instructions with which the CPU runs flights. All give the same bits.
enum class InstructionSet : std::uint8_t {
  kPlain,     ///< one particle at a time
  kBaseline,  ///< the vectors of four lanes that the compiler may take for granted: SSE2 or Neon
  kAvx2,      ///< vectors of eight lanes
};

std::string_view name_of(InstructionSet set);

/// Those that this processor has, from the slowest to the fastest.
std::vector<InstructionSet> usable_instruction_sets();

/// The one that the environment variable VOXGRAY_INSTRUCTIONS names, or else the fastest. Throws InputError
/// if it names none that is usable.
InstructionSet choose_instruction_set();

}  // namespace voxgray
