#pragma once

#include "results/sources/source_account.hpp"
#include "setup/sources/sealed/brachy_setup.hpp"
#include "setup/sources/sealed/sealed_setup.hpp"

namespace voxgray {

SourceText source_text(const SealedFindings& found);
void add_to_record(const SealedFindings& found, RecordPlace place);

SourceText source_text(const BrachyFindings& found);
void add_to_record(const BrachyFindings& found, RecordPlace place);

}  // namespace voxgray
