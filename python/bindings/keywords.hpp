#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "commands/simulation_options.hpp"
#include "python/bindings/text.hpp"
#include "results/run/run_folder.hpp"

namespace voxgray::python {

/// A message with the options that it names spelt as this package's keywords.
std::string with_keywords(std::string message);

/// The keyword arguments of a call. Each function takes one of them, and throws InputError if it is of the
/// wrong kind. One that is None counts as left out. Their ranges are for the commands to check.
class Keywords {
 public:
  explicit Keywords(nb::dict given) : given_(std::move(given)) {}

  /// 1e8 is a whole number too.
  template <class Integer = std::uint64_t>
  std::optional<Integer> whole(const commands::WholeOption& option) {
    const nb::object value = take(option.name);
    if (value.is_none()) return std::nullopt;
    return static_cast<Integer>(option.parse(nb::str(value).c_str()));
  }
  std::optional<double> number(std::string_view name);
  /// 0.01, or "1%".
  std::optional<double> fraction(std::string_view name);
  bool flag(std::string_view name, bool if_left_out = false);
  std::optional<std::string> word(std::string_view name);
  std::optional<std::filesystem::path> path(std::string_view name);
  /// For these two, one stands for a list of one.
  std::optional<std::vector<std::string>> words(std::string_view name);
  std::vector<std::filesystem::path> paths(std::string_view name);

  // Groups that several commands have.
  commands::DeviceOptions device();
  VarianceReduction variance_reduction();
  commands::SimulationOptions simulation();
  std::optional<int> dicom_bits();
  OutputOptions output_files();

  /// The first that is given among those taken after a mark.
  [[nodiscard]] std::size_t mark() const { return taken_.size(); }
  [[nodiscard]] std::optional<std::string_view> first_given_since(std::size_t mark) const;

  /// Raises TypeError for a keyword that has not been taken.
  void refuse_others() const;

 private:
  [[nodiscard]] nb::object value_of(std::string_view name) const;
  nb::object take(std::string_view name);
  /// Nothing if it is left out.
  std::optional<std::vector<nb::object>> take_list(std::string_view name);

  nb::dict given_;
  std::vector<std::string_view> taken_;
};

/// `name` is that of the argument.
std::filesystem::path path_of(std::string_view name, nb::handle value);

}  // namespace voxgray::python
