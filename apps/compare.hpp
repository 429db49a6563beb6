#pragma once

#include <string>
#include <utility>
#include <vector>

#include "analysis/dose_map.hpp"
#include "analysis/gamma.hpp"
#include "apps/commands.hpp"

/// What the two kinds of comparison share.
namespace voxgray {

/// A label and a text for each line of a result.
using Rows = std::vector<std::pair<std::string, std::string>>;

/// The reference, then the evaluated dose. Throws InputError if their frames of reference differ.
std::pair<DoseMap, DoseMap> read_compared_doses(const CompareArguments& arguments);
Rows dose_rows(const DoseMap& reference, const DoseMap& evaluated);

/// Prints the rows, and prints or writes the record as `--json` asks.
void show_comparison(const CompareArguments& arguments, const Rows& rows, const std::string& record);

/// For `--report`; without it they do nothing. The last row is the verdict, and `gamma` may be null.
void check_report_file(const CompareArguments& arguments);
void write_report(const CompareArguments& arguments, const DoseMap& reference, const DoseMap& evaluated,
                  const Gamma* gamma, Rows rows, const std::string& record);

/// `compare --gamma`.
int compare_by_gamma(const CompareArguments& arguments);

}  // namespace voxgray
