#pragma once

#include "setup/patient/source_needs.hpp"
#include "setup/sources/common/prepared_source.hpp"
#include "setup/sources/sealed/capsule.hpp"

/// The set-up of one capsule in one place. All functions throw InputError.
namespace voxgray {

struct SealedFindings {
  SealedSource resolved;
  CapsuleFindings capsule;
};

SourceNeeds needs_of(const SealedSource& asked, bool of_first_release);

PreparedSource<SealedFindings> set_up_source(const SealedSource& asked, const SourceContext& context,
                                             Warnings& warnings);

}  // namespace voxgray
