#pragma once

#include <filesystem>
#include <string>

#include "analysis/comparison.hpp"
#include "analysis/dose_map.hpp"
#include "analysis/gamma.hpp"

namespace voxgray {

/// The JSON of docs/compare.md. `passed` is the command's verdict, which may ask for more than the
/// tolerances.
std::string comparison_record_text(const DoseMap& reference, const DoseMap& evaluated,
                                   const Comparison& comparison, bool passed);

/// The JSON of docs/gamma.md.
std::string gamma_record_text(const DoseMap& reference, const DoseMap& evaluated, const Gamma& gamma);

/// Throws InputError if the path cannot be written, or holds anything but an empty file or an earlier
/// comparison's record.
void check_comparison_record(const std::filesystem::path& path);

/// Throws as check_comparison_record does.
void write_comparison_record(const std::filesystem::path& path, const std::string& text);

}  // namespace voxgray
