#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/range.hpp"

/// Reads tables as spreadsheets save them: with a byte-order mark, title rows, # comments, any line ends,
/// commas, semicolons or tabs, and decimal commas. All functions throw InputError.
namespace voxgray {

/// The columns that a reader wants. The file may have them in any order, and under several titles.
struct CsvLayout {
  std::size_t columns = 0;
  /// The column, if any, that a title names. It gets the title's csv_word.
  std::function<std::optional<std::size_t>(std::string word)> column_of;
  /// Whether a line that names these columns is the header.
  std::function<bool(const std::vector<bool>& named)> is_header;
  std::string_view needed;  // completes "no line names "
  std::string_view known;   // the columns, for the warning about any other
  std::size_t max_rows = 0;
};

struct CsvRow {
  std::string where;               // "FILE: line N", to begin a message
  std::vector<std::string> cells;  // by the layout's columns; empty if the file has none
};

/// The file's text, with plain line ends, blanks and minus signs.
std::string read_table_text(const std::filesystem::path& path);

/// The rows below the header. A column that the layout does not know gets a warning.
std::vector<CsvRow> read_csv_table(const std::filesystem::path& path, const CsvLayout& layout,
                                   std::vector<std::string>& warnings);

using CsvHeaderTest = std::function<bool(std::span<const std::string> cells)>;

/// For a table without titles: the first line that passes the test, and those below it, with all their cells.
/// `needed` is as in CsvLayout.
std::vector<CsvRow> read_csv_cells(const std::filesystem::path& path, const CsvHeaderTest& is_header,
                                   std::string_view needed);

/// A title in the form in which it is compared: its ASCII letters and digits in lower case, and "percent" for
/// %. So "Density (g/cm³)" and "density_g_cm" are the same.
std::string csv_word(std::string_view text);

/// A cell as a number within `range`, with a decimal point or comma. `name` and `where` are for the message.
double csv_number(std::string_view cell, std::string_view name, Range range, std::string_view where);

/// Refuses a number such as 1,200, which could be either 1.2 or 1200 within the range.
void check_ungrouped(std::string_view cell, std::string_view name, Range range, std::string_view where);

/// For a column in which three decimals are ordinary. Refuses it if it looks like whole numbers of which the
/// larger ones are grouped, as 900 and 1,100.
void check_column_ungrouped(std::span<const std::string> cells, double highest, std::string_view where);

/// A text as a cell of a CSV file, quoted as in RFC 4180. A spreadsheet takes even a quoted "=1+1" for a
/// formula, unless an apostrophe leads.
std::string csv_text(std::string_view text);

}  // namespace voxgray
