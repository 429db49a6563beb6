#include "python/bindings/keywords.hpp"

#include <fmt/format.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/replace_all.hpp"
#include "core/suggestion.hpp"

namespace voxgray::python {
namespace {

[[noreturn]] void refuse(std::string_view name, nb::handle value, std::string_view expected) {
  constexpr std::size_t kMostShown = 80;
  const std::string shown = nb::repr(value).c_str();
  throw InputError(fmt::format("`{}` is {}; expected {}", name, shown.substr(0, kMostShown), expected));
}

std::string word_of(std::string_view name, nb::handle value) {
  if (std::string word; nb::try_cast(value, word)) return word;
  refuse(name, value, "a text");
}

double number_of(std::string_view name, nb::handle value, std::string_view expected) {
  if (double number = 0; !nb::isinstance<nb::bool_>(value) && nb::try_cast(value, number)) return number;
  refuse(name, value, expected);
}

}  // namespace

std::string with_keywords(std::string message) {
  replace_all(message, "`in`", "`in_structure`");
  replace_all(message, "`time_limit`", "`time_limit_s`");
  replace_all(message, "`checkpoint_every`", "`checkpoint_every_s`");
  replace_all(message, "`no_checkpoint`", "`checkpoint=False`");
  replace_all(message, "`no_report`", "`report=False`");
  replace_all(message, "`format`", "`formats`");
  return message;
}

std::filesystem::path path_of(std::string_view name, nb::handle value) {
  if (std::filesystem::path path; nb::try_cast(value, path) && !path.empty()) return path;
  refuse(name, value, "a path");
}

nb::object Keywords::value_of(std::string_view name) const {
  return given_.get(text_of(name), nb::none());
}

nb::object Keywords::take(std::string_view name) {
  taken_.push_back(name);
  return value_of(name);
}

std::optional<std::vector<nb::object>> Keywords::take_list(std::string_view name) {
  const nb::object value = take(name);
  if (value.is_none()) return std::nullopt;
  if (nb::isinstance<nb::str>(value) || !nb::hasattr(value, "__iter__")) return std::vector{value};
  std::vector<nb::object> items;
  for (const nb::handle item : value) items.push_back(nb::borrow(item));
  return items;
}

std::optional<double> Keywords::number(std::string_view name) {
  const nb::object value = take(name);
  return value.is_none() ? std::nullopt : std::optional(number_of(name, value, "a number"));
}

std::optional<double> Keywords::fraction(std::string_view name) {
  const nb::object value = take(name);
  if (value.is_none()) return std::nullopt;
  if (std::string text; nb::try_cast(value, text)) {
    std::erase(text, ' ');
    if (const double percent = commands::number_before("%", text); !std::isnan(percent)) return percent / 100;
  }
  return number_of(name, value, "a fraction such as 0.01, or a text such as \"1%\"");
}

bool Keywords::flag(std::string_view name, bool if_left_out) {
  const nb::object value = take(name);
  if (value.is_none()) return if_left_out;
  if (!value.equal(nb::bool_(true)) && !value.equal(nb::bool_(false))) refuse(name, value, "True or False");
  return value.equal(nb::bool_(true));
}

std::optional<std::string> Keywords::word(std::string_view name) {
  const nb::object value = take(name);
  return value.is_none() ? std::nullopt : std::optional(word_of(name, value));
}

std::optional<std::filesystem::path> Keywords::path(std::string_view name) {
  const nb::object value = take(name);
  return value.is_none() ? std::nullopt : std::optional(path_of(name, value));
}

std::optional<std::vector<std::string>> Keywords::words(std::string_view name) {
  const auto items = take_list(name);
  if (!items) return std::nullopt;
  std::vector<std::string> words;
  for (const nb::object& item : *items) words.push_back(word_of(name, item));
  return words;
}

std::vector<std::filesystem::path> Keywords::paths(std::string_view name) {
  std::vector<std::filesystem::path> paths;
  for (const nb::object& item : take_list(name).value_or(std::vector<nb::object>()))
    paths.push_back(path_of(name, item));
  return paths;
}

commands::DeviceOptions Keywords::device() {
  commands::DeviceOptions device{commands::backend_named(word("backend").value_or("auto")),
                                 whole<int>(commands::kThreads)};
  for (const nb::object& number : take_list("gpus").value_or(std::vector<nb::object>()))
    device.gpus.push_back(static_cast<int>(commands::kGpu.parse(nb::str(number).c_str())));
  return device;
}

VarianceReduction Keywords::variance_reduction() {
  constexpr std::string_view kName = "variance_reduction";
  if (nb::isinstance<nb::str>(value_of(kName))) return commands::variance_reduction_named(*word(kName));
  return flag(kName, true) ? VarianceReduction::kAuto : VarianceReduction::kOff;
}

commands::SimulationOptions Keywords::simulation() {
  return {device(), whole(commands::kHistories), whole(commands::kSeed), variance_reduction()};
}

std::optional<int> Keywords::dicom_bits() {
  const nb::object bits = take("dicom_bits");
  return bits.is_none() ? std::nullopt : std::optional(commands::dicom_bits_named(nb::str(bits).c_str()));
}

OutputOptions Keywords::output_files() {
  return {.formats = words("formats").value_or(OutputOptions().formats),
          .dicom_bits = dicom_bits(),
          .maps = flag("maps"),
          .report = flag("report", true),
          .checkpoint = flag("checkpoint", true),
          .overwrite = flag("overwrite")};
}

std::optional<std::string_view> Keywords::first_given_since(std::size_t mark) const {
  for (const std::string_view name : std::span(taken_).subspan(mark)) {
    if (!value_of(name).is_none()) return name;
  }
  return std::nullopt;
}

void Keywords::refuse_others() const {
  for (const auto [key, value] : given_) {
    const std::string name = nb::str(key).c_str();
    if (std::ranges::count(taken_, name) > 0) continue;
    throw nb::type_error(
        fmt::format("there is no keyword {:?}; expected {}", name, list_choices(taken_, name)).c_str());
  }
}

}  // namespace voxgray::python
