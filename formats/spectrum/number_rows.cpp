#include "formats/spectrum/number_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <sstream>

#include "core/errors.hpp"
#include "formats/text/csv_table.hpp"

namespace voxgray {
namespace {

std::vector<std::string> words_of(std::string line) {
  std::ranges::replace_if(line, [](char letter) { return letter == ';' || letter == '"'; }, ' ');
  std::istringstream stream(line);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// Nothing unless the line holds only numbers.
std::optional<std::vector<double>> numbers_of(std::string line) {
  const std::vector<std::string> words = words_of(line);
  const auto parts_cells = [](const std::string& word) {
    return word.starts_with(',') || word.ends_with(',');
  };
  const bool has_decimal_commas =
      words.size() > 1 && line.find('.') == line.npos && std::ranges::none_of(words, parts_cells);
  std::ranges::replace(line, ',', has_decimal_commas ? '.' : ' ');

  std::vector<double> numbers;
  for (const std::string& word : words_of(line)) {
    const char* const end = word.data() + word.size();
    double number = 0;  // and stays so if it is too small for a double, as a filter's transmission may be
    const auto [stop, error] = std::from_chars(word.data() + (word.starts_with('+') ? 1 : 0), end, number);
    const bool underflows = error == std::errc::result_out_of_range && word.find('-', 1) != word.npos;
    if ((error != std::errc() && !underflows) || stop != end || !std::isfinite(number)) return std::nullopt;
    numbers.push_back(number);
  }
  return numbers;
}

}  // namespace

NumberRows read_number_rows(const std::filesystem::path& path, std::size_t max_rows, bool has_title) {
  NumberRows table;
  std::istringstream text(read_table_text(path));
  std::size_t count = 0;
  for (std::string line; std::getline(text, line);) {
    ++count;
    const std::optional<std::vector<double>> numbers =
        has_title && count == 1 ? std::nullopt : numbers_of(line.substr(0, line.find('#')));
    if (numbers && !numbers->empty()) {
      table.rows.push_back({count, *numbers});
    } else if (table.rows.empty()) {
      if (!csv_word(line).empty()) table.header.push_back(line);
    } else if (!numbers) {
      throw InputError(fmt::format("{}: line {} is {:?}; expected only numbers", path.string(), count,
                                   line.substr(0, 60)));
    }
    if (table.rows.size() > max_rows)
      throw InputError(fmt::format("{}: more rows than the limit of {}", path.string(), max_rows));
  }
  if (table.rows.empty()) throw InputError(fmt::format("{}: no line holds only numbers", path.string()));
  return table;
}

}  // namespace voxgray
