#pragma once

#include "results/sources/source_account.hpp"
#include "setup/sources/scanner/scanner_setup.hpp"

namespace voxgray {

SourceText source_text(const ScannerFindings& found);
void add_to_record(const ScannerFindings& found, RecordPlace place);

}  // namespace voxgray
