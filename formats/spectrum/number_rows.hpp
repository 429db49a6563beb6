#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace voxgray {

/// A text file of some lines of words, and then rows of numbers.
struct NumberRows {
  struct Row {
    std::size_t line = 0;
    std::vector<double> numbers;
  };

  std::vector<std::string> header;  // its lines that are not empty, comments too
  std::vector<Row> rows;
};

/// Numbers stand apart by blanks, tabs, semicolons or commas. A comma between digits is a decimal comma if
/// the row is parted by other means. `is_egsnrc` reads as Fortran does there: the first line is a title,
/// whatever it holds, and words after a line's numbers are passed over. Throws InputError.
NumberRows read_number_rows(const std::filesystem::path& path, std::size_t max_rows, bool is_egsnrc);

}  // namespace voxgray
