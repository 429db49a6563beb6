#include "apps/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <limits>
#include <span>

#include "core/errors.hpp"
#include "io/image_file.hpp"
#include "io/input_names.hpp"
#include "io/json_node.hpp"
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
  double percent = -1;
  const char* stop = std::from_chars(text.data(), text.data() + text.size(), percent).ptr;
  if (text.substr(stop - text.data()) != "%" || !(percent >= 0 && percent <= 100)) {
    refuse(flag, text, "0% to 100%, with the per cent sign");
  }
  return percent / 100;
}

std::vector<std::string> parse_formats(std::string_view list) {
  std::vector<std::string> formats;
  for (std::size_t begin = 0; begin <= list.size();) {
    const std::string_view name = list.substr(begin, list.find(',', begin) - begin);
    begin += name.size() + 1;
    if (name == "dcm" || name == "3ddose") {
      throw InputError(fmt::format("--format {} is not supported in this version; expected {}", name,
                                   list_choices(kImageFormats)));
    }
    const std::string_view format = kImageFormats.at(choice("--format", name, kImageFormats));
    if (std::ranges::count(formats, format) == 0) formats.emplace_back(format);
  }
  return formats;
}

}  // namespace voxgray
