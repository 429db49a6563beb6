#include "engine/saved_settings.hpp"

#include "engine/fingerprint.hpp"

namespace voxgray {

TransportSettings settings_of_saved_run(const Problem& problem, VarianceReduction variance_reduction,
                                        std::uint64_t saved_fingerprint) {
  const TransportSettings present = settings_for(problem, variance_reduction);
  if (fingerprint(present) == saved_fingerprint) return present;
  const TransportSettings earlier = settings_for(problem, variance_reduction, Defaults::kBeforeRelease05);
  return fingerprint(earlier) == saved_fingerprint ? earlier : present;
}

}  // namespace voxgray
