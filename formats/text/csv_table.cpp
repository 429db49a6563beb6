#include "formats/text/csv_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <span>

#include "core/errors.hpp"
#include "core/replace_all.hpp"
#include "formats/files/files.hpp"

namespace voxgray {
namespace {

constexpr std::size_t kMaxTableBytes = std::size_t{8} << 20;

struct Record {
  std::size_t line = 0;
  std::vector<std::string> cells;
  bool unclosed = false;  // a quote in it runs to the end of the file
};

/// RFC 4180 with any delimiter. Cells are trimmed; empty records and those that begin with # are left out.
std::vector<Record> split(std::string_view text, char delimiter) {
  std::vector<Record> records;
  Record record{1, {""}};
  bool quoted = false;
  for (std::size_t i = 0, line = 1; i <= text.size(); ++i) {
    // A quote in a comment opens nothing.
    if (!quoted && record.cells.size() == 1 && record.cells[0].empty() && text.substr(i).starts_with('#'))
      i = std::min(text.find('\n', i), text.size());
    const char letter = i < text.size() ? text[i] : '\n';  // the end of the text ends a line
    if (letter == '\n') ++line;
    std::string& cell = record.cells.back();
    if (letter == '"' && quoted && text.substr(i).starts_with("\"\"")) {
      cell += text[i++];  // two quotes within quotes stand for one
    } else if (letter == '"' && (quoted || cell.empty())) {
      quoted = !quoted;
    } else if ((quoted && i < text.size()) || (letter != delimiter && letter != '\n')) {
      if (!cell.empty() || (letter != ' ' && letter != '\t')) cell += letter;
    } else {
      // The end of a cell and, at a line's end, of its record.
      cell.erase(cell.find_last_not_of(" \t") + 1);
      if (letter == delimiter) {
        record.cells.emplace_back();
        continue;
      }
      while (!record.cells.empty() && record.cells.back().empty()) record.cells.pop_back();
      record.unclosed = quoted;
      const bool is_comment = !record.cells.empty() && record.cells[0].starts_with('#') && !quoted;
      if (!record.cells.empty() && !is_comment) records.push_back(std::move(record));
      record = {line, {""}};
    }
  }
  return records;
}

/// A stray quote takes the rows after it into its cell, up to the next quote or the end of the file. A note
/// may run over several lines, but those do not look like rows.
void check_quotes(const Record& record, char delimiter, const std::filesystem::path& path) {
  const auto holds_rows = [&](std::string_view cell) {
    const std::string_view later = cell.substr(std::min(cell.find('\n'), cell.size()));
    return later.find(delimiter) != later.npos && later.find_first_of("0123456789") != later.npos;
  };
  if (record.unclosed || std::ranges::any_of(record.cells, holds_rows)) {
    throw InputError(
        fmt::format("{}: line {} opens a quote that takes in the lines after it; close it, or take it out",
                    path.string(), record.line));
  }
}

/// The header and the records below it. The delimiter is the first with which some line is a header.
std::vector<Record> find_table(const std::filesystem::path& path, const CsvHeaderTest& is_header,
                               std::string_view needed) {
  const std::string text = read_table_text(path);
  for (const char delimiter : {',', ';', '\t'}) {
    std::vector<Record> records = split(text, delimiter);
    records.erase(records.begin(), std::ranges::find_if(records, is_header, &Record::cells));
    for (const Record& record : records) check_quotes(record, delimiter, path);
    if (!records.empty()) return records;
  }
  if (const std::vector<Record> all = split(text, ','); !all.empty() && all.back().unclosed)
    check_quotes(all.back(), ',', path);
  throw InputError(fmt::format("{}: no line names {}", path.string(), needed));
}

}  // namespace

std::string read_table_text(const std::filesystem::path& path) {
  std::string text = read_text(path, kMaxTableBytes);
  if (text.find('\0') != std::string::npos)
    throw InputError(fmt::format("{}: not text in UTF-8; save the table as \"CSV UTF-8\"", path.string()));
  replace_all(text, "\uFEFF", "");   // byte-order mark
  replace_all(text, "\u00A0", " ");  // no-break space
  replace_all(text, "\u2212", "-");  // minus sign
  replace_all(text, "\r\n", "\n");
  replace_all(text, "\r", "\n");
  return text;
}

std::vector<CsvRow> read_csv_table(const std::filesystem::path& path, const CsvLayout& layout,
                                   std::vector<std::string>& warnings) {
  const auto is_header = [&](std::span<const std::string> cells) {
    std::vector<bool> named(layout.columns);
    for (const std::string& cell : cells) {
      if (const auto column = layout.column_of(csv_word(cell))) named.at(*column) = true;
    }
    return layout.is_header(named);
  };
  const std::vector<Record> records = find_table(path, is_header, layout.needed);
  const auto where = [&](const Record& record) {
    return fmt::format("{}: line {}", path.string(), record.line);
  };
  const std::vector<std::string>& titles = records.front().cells;
  std::vector<std::optional<std::size_t>> places(layout.columns);
  for (std::size_t i = 0; i < titles.size(); ++i) {
    const std::optional<std::size_t> column = layout.column_of(csv_word(titles[i]));
    if (column && places.at(*column)) {
      throw InputError(fmt::format("{}: the columns {:?} and {:?} are for the same thing; expected one",
                                   where(records.front()), titles[*places.at(*column)], titles[i]));
    }
    if (column) {
      places.at(*column) = i;
    } else if (!titles[i].empty()) {
      warnings.push_back(fmt::format("{}: the column {:?} is not used; only {} are", where(records.front()),
                                     titles[i], layout.known));
    }
  }
  if (records.size() - 1 > layout.max_rows)
    throw InputError(fmt::format("{}: more rows than the limit of {}", path.string(), layout.max_rows));

  std::vector<CsvRow> rows;
  for (const Record& record : std::span(records).subspan(1)) {
    if (record.cells.size() > titles.size()) {
      throw InputError(fmt::format("{} has {} cells under {} titles; is a decimal comma not in quotes?",
                                   where(record), record.cells.size(), titles.size()));
    }
    CsvRow& row = rows.emplace_back(CsvRow{where(record), {}});
    for (const std::optional<std::size_t>& place : places)
      row.cells.push_back(place && *place < record.cells.size() ? record.cells[*place] : std::string());
  }
  return rows;
}

std::vector<CsvRow> read_csv_cells(const std::filesystem::path& path, const CsvHeaderTest& is_header,
                                   std::string_view needed) {
  std::vector<CsvRow> rows;
  for (Record& record : find_table(path, is_header, needed))
    rows.push_back({fmt::format("{}: line {}", path.string(), record.line), std::move(record.cells)});
  return rows;
}

std::string csv_word(std::string_view text) {
  std::string word;
  for (const unsigned char letter : text) {
    if (letter < 0x80 && std::isalnum(letter) != 0) word += static_cast<char>(std::tolower(letter));
    if (letter == '%') word += "percent";
  }
  return word;
}

double csv_number(std::string_view cell, std::string_view name, Range range, std::string_view where) {
  std::string text(cell.substr(cell.starts_with('+') ? 1 : 0));
  std::ranges::replace(text, ',', '.');
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size() ||
      !(value >= range.min && value <= range.max)) {
    throw InputError(fmt::format("{}: {} is {:?}; expected a number from {:g} to {:g}", where, name,
                                 cell.substr(0, 40), range.min, range.max));
  }
  return value;
}

void check_ungrouped(std::string_view cell, std::string_view name, Range range, std::string_view where) {
  const double value = csv_number(cell, name, range, where);
  const std::size_t mark = cell.find_first_of(".,");
  const bool has_three_decimals =
      mark != cell.npos && cell.size() == mark + 4 && cell.find_first_of("eE") == cell.npos;
  if (has_three_decimals && std::abs(value) >= 1 && 1000 * std::abs(value) < range.max) {
    throw InputError(
        fmt::format("{}: {} is {:?}, which may be {:g} or {:g}; write it without grouping thousands", where,
                    name, cell, value, 1000 * value));
  }
}

void check_column_ungrouped(std::span<const std::string> cells, double highest, std::string_view where) {
  const std::string* grouped = nullptr;
  bool has_whole = false;
  for (const std::string& cell : cells) {
    const double size = std::abs(csv_number(cell, "a value", {-HUGE_VAL, HUGE_VAL}, where));
    const std::size_t mark = cell.find_first_of(".,eE");
    if (mark == cell.npos) {
      has_whole |= size > 0;
    } else if (cell.size() == mark + 4 && cell.find_first_of("eE") == cell.npos && size >= 1 && size < 1000 &&
               1000 * size <= highest) {
      grouped = &cell;
    } else {
      return;
    }
  }
  if (grouped == nullptr || !has_whole) return;
  throw InputError(fmt::format(
      "{}: {:?} stands among whole numbers, and so may be in thousands; write them without grouping", where,
      *grouped));
}

std::string csv_text(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  const bool formula = first != text.npos && std::string_view("=+-@").find(text[first]) != text.npos;
  std::string quoted = formula ? "\"'" : "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace voxgray
