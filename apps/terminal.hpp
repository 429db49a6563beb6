#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "commands/callbacks.hpp"

/// What the program prints for people. Scripts read run.json, so this text may change.
namespace voxgray {

/// The layers below name an option in backticks, as in "give each run a `first_history`", because the library
/// has no flags. This spells each such option as its flag, --first-history, and leaves other text as it is.
std::string with_flags(std::string_view message);

/// One line of a result, with the label in a column of its own.
void print_row(std::string_view label, std::string_view text);
void print_rows(const std::vector<std::pair<std::string, std::string>>& rows);

/// To the standard error, so also under --quiet.
void print_warning(std::string_view warning);

/// Throws RunFault unless all that was printed so far was written.
void flush_standard_output();

}  // namespace voxgray
