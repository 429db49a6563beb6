#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analysis/dvh.hpp"
#include "commands/callbacks.hpp"
#include "commands/dose_input.hpp"
#include "setup/case/patient_case.hpp"

/// The volume, mean dose and dose-volume histogram of structures, for a dose from anywhere.
namespace voxgray::commands {

struct DvhOptions {
  std::vector<std::filesystem::path> structures;  // RTSTRUCT files, DICOM SEG files and mask images
  std::vector<MaskCase> masks;                    // with names of their own, from files or arrays
  std::optional<std::filesystem::path> output;    // a folder for kDvhFileNames
  bool overwrite = false;
};

struct DvhTables {
  Dvh dvh;
  std::string unit;  // empty if the dose states none
  std::string sum;   // what it is the dose of, such as "the whole plan"; empty if it does not say
};

DvhTables dvh(const DoseInput& input, const DvhOptions& options, const Callbacks<DvhTables>& callbacks = {});

}  // namespace voxgray::commands
