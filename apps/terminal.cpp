#include "apps/terminal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <ranges>
#include <system_error>

#include "core/errors.hpp"
#include "core/replace_all.hpp"

namespace voxgray {
namespace {

/// Every option that a message may name. Other words in backticks may be the user's own, in a path.
constexpr std::string_view kOptionNames =
    "above accept arc_step_deg backend beamlet_mm body checkpoint_every clinic ct dicom_bits dose_to "
    "first_history format gamma "
    "gamma_map gpus histories histories_per_beamlet ignore_frame in input isodose json like local maps "
    "mean_tolerance no_checkpoint no_interpolation no_mpi no_report normalisation of_mean output overwrite "
    "pass_rate pixel_mm plan report require_conclusive resume seconds seed series structures tail target "
    "energy_mev nuclide particle source target_margin_mm threads threshold time_limit tolerance uncertainty "
    "unit variance_reduction voxel_mm";

}  // namespace

std::string with_flags(std::string_view message) {
  std::string text(message);
  for (const auto word : std::views::split(kOptionNames, ' ')) {
    const std::string_view name(word.begin(), word.end());
    std::string flag = fmt::format("--{}", name);
    std::ranges::replace(flag, '_', '-');
    replace_all(text, fmt::format("`{}`", name), flag);
  }
  return text;
}

void print_row(std::string_view label, std::string_view text) {
  fmt::print("{:<20}{}\n", label, with_flags(text));
}

void print_rows(const std::vector<std::pair<std::string, std::string>>& rows) {
  for (const auto& [label, text] : rows) print_row(label, text);
}

void flush_standard_output() {
  const std::string failure = "the standard output: cannot be written";
  if (std::fflush(stdout) != 0) throw RunFault(failure + ": " + std::generic_category().message(errno));
  if (std::ferror(stdout) != 0) throw RunFault(failure);
}

void print_warning(std::string_view warning) {
  fmt::print(stderr, "voxgray: warning: {}\n", with_flags(warning));
}

}  // namespace voxgray
