#include "apps/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

#include "core/errors.hpp"
#include "io/input_names.hpp"
#include "io/json_node.hpp"
#include "io/rt/run_volumes.hpp"
#include "io/suggestion.hpp"

namespace voxgray {
namespace {

constexpr std::uint64_t kMaxThreads = 1024;

[[noreturn]] void refuse(std::string_view flag, std::string_view text, std::string_view expected) {
  throw InputError(fmt::format("{} is \"{}\"; expected {}", flag, text, expected));
}

/// Numbers are spelt as in the input file.
std::uint64_t whole_number(std::string_view flag, std::string_view text, std::uint64_t min,
                           std::uint64_t max) {
  try {
    return JsonNode::parse(text, {}).whole_number(min, max);
  } catch (const InputError&) {
    refuse(flag, text, fmt::format("a whole number from {} to {}", min, max));
  }
}

std::size_t choice(std::string_view flag, std::string_view text, std::span<const std::string_view> choices) {
  const auto found = std::ranges::find(choices, text);
  if (found == choices.end()) refuse(flag, text, list_choices(choices, text));
  return static_cast<std::size_t>(found - choices.begin());
}

/// The number in front of `unit`; NaN if the text is anything else.
double quantity(std::string_view text, std::string_view unit) {
  double number = NAN;
  const char* end = text.data() + text.size();
  const char* stop = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  return std::string_view(stop, end) == unit ? number : NAN;
}

}  // namespace

InputOverrides input_overrides(const SimulationFlags& flags) {
  InputOverrides overrides;
  if (flags.histories)
    overrides.histories = whole_number("--histories", *flags.histories, 1, Problem::kMaxHistories);
  if (flags.seed)
    overrides.seed = whole_number("--seed", *flags.seed, 0, std::numeric_limits<std::uint64_t>::max());
  return overrides;
}

RunOptions run_options(const SimulationFlags& flags) {
  RunOptions options;
  options.backend = static_cast<BackendChoice>(choice("--backend", flags.backend, kBackendNames));
  options.variance_reduction = static_cast<VarianceReduction>(
      choice("--variance-reduction", flags.variance_reduction, kVarianceReductionNames));
  if (flags.threads)
    options.threads = static_cast<int>(whole_number("--threads", *flags.threads, 1, kMaxThreads));
  return options;
}

double parse_percentage(std::string_view flag, std::string_view text) {
  const double percent = quantity(text, "%");
  if (!(percent >= 0 && percent <= 100)) refuse(flag, text, "0% to 100%, with the per cent sign");
  return percent / 100;
}

GammaSettings parse_gamma_criteria(std::string_view text) {
  std::string compact(text);
  std::erase(compact, ' ');
  const std::size_t split = compact.find_first_of(",/");
  const double percent = quantity(compact.substr(0, split), "%");
  const double distance = quantity(compact.substr(split + 1), "mm");
  if (!(percent >= 0.001 && percent <= 100 && distance >= 0.001 && distance <= 100))
    refuse("--gamma", text, "a dose and a distance such as 2%,2mm, each from 0.001 to 100");
  return {.dose = percent / 100, .distance = distance};
}

double parse_dose(std::string_view flag, std::string_view text) {
  const double dose = quantity(text, "");
  if (!(dose >= 1 / DoseMap::kMaxDose && dose <= DoseMap::kMaxDose))
    refuse(flag, text, "a positive number, in the unit of the files");
  return dose;
}

std::string parse_dose_unit(std::string_view text) {
  constexpr std::array<std::string_view, 2> kUnits{"Gy", "Gy per history"};
  return std::string(kUnits.at(choice("--unit", text, kUnits)));
}

int parse_dicom_bits(const std::optional<std::string>& text) {
  constexpr std::array<std::string_view, 2> kBits{"16", "32"};
  return choice("--dicom-bits", text.value_or("32"), kBits) == 0 ? 16 : 32;
}

std::vector<std::string> parse_formats(std::string_view list) {
  std::vector<std::string> formats;
  for (std::size_t begin = 0; begin <= list.size();) {
    const std::string_view name = list.substr(begin, list.find(',', begin) - begin);
    begin += name.size() + 1;
    const std::string_view format = kRunFormats.at(choice("--format", name, kRunFormats));
    if (std::ranges::count(formats, format) == 0) formats.emplace_back(format);
  }
  return formats;
}

}  // namespace voxgray
