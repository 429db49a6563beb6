#include "input/sources/two_columns.hpp"

#include <fmt/format.h>

#include <map>

#include "core/errors.hpp"
#include "formats/text/csv_table.hpp"

namespace voxgray {
namespace {

constexpr std::size_t kMaxColumnRows = 100'000;

std::vector<CsvRow> rows_of_file(const std::filesystem::path& path, ColumnKey place, ColumnKey value) {
  const std::string needed = fmt::format("the columns {} and {}", place.name, value.name);
  const auto column_of = [&](const std::string& word) -> std::optional<std::size_t> {
    const bool is_in_degrees = word == "angle" || word == "angledegrees";  // a ° is not part of a word
    if ((is_in_degrees ? "angledeg" : word) == csv_word(place.name)) return 0;
    if (word == csv_word(value.name)) return 1;
    return std::nullopt;
  };
  std::vector<std::string> of_other_columns;  // a log may have many
  return read_csv_table(path,
                        {2, column_of, [](const std::vector<bool>& named) { return named[0] && named[1]; },
                         needed, needed, kMaxColumnRows},
                        of_other_columns);
}

}  // namespace

TwoColumns read_two_columns(const JsonNode& node, const Locator& locator, ColumnKey place, ColumnKey value) {
  std::map<double, double> rows;
  const auto add = [&](double at, double number, const std::string& where) {
    if (rows.emplace(at, number).first->second != number)
      throw InputError(
          fmt::format("{} repeats the {} {:g} with another value; expected one", where, place.name, at));
  };
  if (node["file"].present()) {
    if (node[place.name].present() || node[value.name].present())
      node["file"].fail("either a file or the two lists, not both");
    const std::filesystem::path path = locator.path(node["file"]);
    std::vector<std::string> place_cells, value_cells;
    for (const auto& [where, cells] : rows_of_file(path, place, value)) {
      add(csv_number(cells[0], place.name, place.range, where),
          csv_number(cells[1], value.name, value.range, where), where);
      place_cells.push_back(cells[0]);
      value_cells.push_back(cells[1]);
    }
    check_column_ungrouped(place_cells, place.range.max, path.string());
    check_column_ungrouped(value_cells, value.range.max, path.string());
    if (rows.size() < 2) node["file"].fail("a table of two rows or more");
  } else {
    const std::vector<JsonNode> places = node[place.name].items(2, kMaxColumnRows, "numbers");
    const std::vector<JsonNode> values = node[value.name].items(
        places.size(), places.size(), fmt::format("numbers (one for each of {})", place.name));
    for (std::size_t i = 0; i < places.size(); ++i)
      add(places[i].number(place.range), values[i].number(value.range), places[i].where());
  }
  TwoColumns columns;
  for (const auto& [at, number] : rows) {
    columns.places.push_back(at);
    columns.values.push_back(number);
  }
  return columns;
}

}  // namespace voxgray
