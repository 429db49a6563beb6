#pragma once

#include <optional>
#include <string>

#include "apps/options.hpp"

/// One function for each subcommand. It returns the exit status, or throws InputError or RunFault.
namespace voxgray {

inline constexpr int kExitSuccess = 0;
inline constexpr int kExitComparisonFailed = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitFault = 3;

struct CheckArguments {
  std::string input;
  SimulationFlags flags;
};

struct RunArguments {
  std::string input;
  SimulationFlags flags;
  std::string output;
  std::string formats = "nrrd";
  bool overwrite = false;
  bool quiet = false;
};

struct CompareArguments {
  std::string reference, evaluated;
  std::optional<std::string> tolerance, mean_tolerance, threshold, json;
  bool require_conclusive = false;
};

int compare_command(const CompareArguments& arguments);
int check_command(const CheckArguments& arguments);
int run_command(const RunArguments& arguments);

}  // namespace voxgray
