#include "setup/sources/sealed/sealed_setup.hpp"

#include <utility>

#include "setup/sources/common/time_course.hpp"

namespace voxgray {

SourceNeeds needs_of(const SealedSource& /*asked*/, bool /*of_first_release*/) {
  return {};
}

PreparedSource<SealedFindings> set_up_source(const SealedSource& asked, const SourceContext& /*context*/,
                                             Warnings& warnings) {
  SealedFindings found{asked, set_up_capsule(*asked.model, asked.air_kerma_strength.has_value(), warnings)};
  found.resolved.model = found.capsule.model;
  Sealed sealed = sealed_of(found.capsule, asked.implant);
  sealed.dwells = {{asked.pose}};

  Source source;
  source.shape = std::move(sealed);
  source.weight = asked.strength.histories;
  if (asked.air_kerma_strength) {
    const Strength& strength = asked.strength;
    const double seconds =
        strength.half_life ? decays_per_becquerel(decay_rate(*strength.half_life), strength.duration) : 1;
    source.weight = *asked.air_kerma_strength * seconds * found.capsule.decays_per_u_second();
  }
  return {std::move(source), std::move(found), {}, time_course_of(asked.strength)};
}

}  // namespace voxgray
