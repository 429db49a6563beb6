#include "formats/spectrum/number_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>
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

/// A line's cells, each with a decimal point.
std::vector<std::string> cells_of(std::string line) {
  const bool has_points = line.find('.') != line.npos;
  bool is_quoted = false;
  for (char& letter : line) {
    is_quoted = is_quoted != (letter == '"');
    if (is_quoted && letter == ',' && !has_points) letter = '.';
  }
  const std::vector<std::string> words = words_of(line);
  const auto parts_cells = [](const std::string& word) {
    return word.starts_with(',') || word.ends_with(',');
  };
  const bool has_decimal_commas = words.size() > 1 && !has_points && std::ranges::none_of(words, parts_cells);
  std::ranges::replace(line, ',', has_decimal_commas ? '.' : ' ');
  return words_of(line);
}

std::optional<double> number_of(std::string cell) {
  std::ranges::replace(cell, 'D', 'E');  // Fortran's exponent
  const char* const end = cell.data() + cell.size();
  double number = 0;  // and stays so if it is too small for a double, as a filter's transmission may be
  const auto [stop, error] = std::from_chars(cell.data() + (cell.starts_with('+') ? 1 : 0), end, number);
  const bool underflows = error == std::errc::result_out_of_range && cell.find('-', 1) != cell.npos;
  if ((error != std::errc() && !underflows) || stop != end || !std::isfinite(number)) return std::nullopt;
  return number;
}

/// Those before the first cell that is no number.
std::vector<double> leading_numbers(std::span<const std::string> cells) {
  std::vector<double> numbers;
  for (const std::string& cell : cells) {
    const std::optional<double> number = number_of(cell);
    if (!number) break;
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

NumberRows read_number_rows(const std::filesystem::path& path, std::size_t max_rows, bool is_egsnrc) {
  constexpr std::string_view kEndOfSpekCalcsHeader = "**** CALCULATED SPECTRUM";  // which has numbers too
  NumberRows table;
  std::vector<std::string> values;  // the last column's cells; one with an exponent stands as 0.0
  const std::string whole = read_table_text(path);
  bool in_header = whole.find(kEndOfSpekCalcsHeader) != whole.npos;
  std::istringstream text(whole);
  std::size_t count = 0;
  for (std::string line; std::getline(text, line);) {
    ++count;
    in_header = in_header && line.find(kEndOfSpekCalcsHeader) == line.npos;
    if (in_header || (is_egsnrc && count == 1)) continue;
    const std::vector<std::string> cells = cells_of(line.substr(0, line.find('#')));
    const std::vector<double> numbers = leading_numbers(cells);
    if (!numbers.empty() && (is_egsnrc || numbers.size() == cells.size())) {
      table.rows.push_back({count, numbers});
      const std::string& value = cells[numbers.size() - 1];
      values.push_back(value.find_first_of("eED") == value.npos ? value : "0.0");
    } else if (table.rows.empty()) {
      if (!csv_word(line).empty()) table.header.push_back(line);
    } else if (!cells.empty() && !is_egsnrc) {
      throw InputError(fmt::format("{}: line {} is {:?}; expected only numbers", path.string(), count,
                                   line.substr(0, 60)));
    }
    if (table.rows.size() > max_rows)
      throw InputError(fmt::format("{}: more rows than the limit of {}", path.string(), max_rows));
  }
  if (table.rows.empty()) throw InputError(fmt::format("{}: no line holds only numbers", path.string()));
  if (!is_egsnrc) check_column_ungrouped(values, HUGE_VAL, path.string());
  return table;
}

}  // namespace voxgray
