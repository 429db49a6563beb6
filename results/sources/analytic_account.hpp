#pragma once

#include "results/sources/source_account.hpp"
#include "setup/sources/analytic/analytic.hpp"

namespace voxgray {

/// "6 MeV", or a range with its mean.
std::string energy_text(const Spectrum& spectrum);

SourceText source_text(const AnalyticFindings& found);
void add_to_record(const AnalyticFindings& found, RecordPlace place);

}  // namespace voxgray
