#pragma once

#include "input/language/locator.hpp"
#include "setup/case/scanner_source.hpp"

/// A source of the type `scanner`, from and to JSON. The reader opens the files of its spectrum and its
/// tables.
namespace voxgray {

ScannerSource read_scanner_source(const JsonNode& node, const Locator& locator);
Json source_json(const ScannerSource& source);

}  // namespace voxgray
