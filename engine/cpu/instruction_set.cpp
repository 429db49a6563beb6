#include "engine/cpu/instruction_set.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <cstdlib>
#include <string>

#include "core/errors.hpp"

namespace voxgray {

std::string_view name_of(InstructionSet set) {
  switch (set) {
    case InstructionSet::kPlain:
      return "plain";
    case InstructionSet::kAvx2:
      return "AVX2";
    case InstructionSet::kBaseline:
      break;
  }
#if defined(__x86_64__)
  return "SSE2";
#elif defined(__aarch64__)
  return "Neon";
#else
  return "generic";
#endif
}

std::vector<InstructionSet> usable_instruction_sets() {
  std::vector sets{InstructionSet::kPlain, InstructionSet::kBaseline};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) sets.push_back(InstructionSet::kAvx2);
#endif
  return sets;
}

InstructionSet choose_instruction_set() {
  constexpr const char* kVariable = "VOXGRAY_INSTRUCTIONS";
  const std::vector<InstructionSet> usable = usable_instruction_sets();
  const char* const wanted = std::getenv(kVariable);
  if (wanted == nullptr || *wanted == '\0') return usable.back();
  std::vector<std::string> names;
  for (const InstructionSet set : usable) {
    names.emplace_back(name_of(set));
    if (strcasecmp(wanted, names.back().c_str()) == 0) return set;
  }
  throw InputError(fmt::format("the environment variable {} is \"{}\"; this processor has {}", kVariable,
                               wanted, fmt::join(names, ", ")));
}

}  // namespace voxgray
