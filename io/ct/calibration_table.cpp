#include "io/ct/calibration_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "core/errors.hpp"
#include "io/files.hpp"
#include "io/input_sections.hpp"

namespace voxgray {
namespace {

struct Record {
  std::size_t line = 0;
  std::vector<std::string> cells;
};

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::string result;
  std::size_t start = 0;
  for (std::size_t at = 0; (at = text.find(from, start)) != std::string::npos; start = at + from.size())
    result.append(text, start, at - start).append(to);
  text = result.append(text, start);
}

/// RFC 4180 with any delimiter. Cells are trimmed; empty records and those that begin with # are left out.
std::vector<Record> split(std::string_view text, char delimiter) {
  std::vector<Record> records;
  Record record{1, {""}};
  bool quoted = false;
  for (std::size_t i = 0, line = 1; i <= text.size(); ++i) {
    const char letter = i < text.size() ? text[i] : '\n';
    if (letter == '\n') ++line;
    std::string& cell = record.cells.back();
    if (letter == '"' && quoted && text.substr(i).starts_with("\"\"")) {
      cell += text[i++];
    } else if (letter == '"' && (quoted || cell.empty())) {
      quoted = !quoted;
    } else if ((quoted && i < text.size()) || (letter != delimiter && letter != '\n')) {
      if (!cell.empty() || (letter != ' ' && letter != '\t')) cell += letter;
    } else {
      cell.erase(cell.find_last_not_of(" \t") + 1);
      if (letter == delimiter) {
        record.cells.emplace_back();
        continue;
      }
      while (!record.cells.empty() && record.cells.back().empty()) record.cells.pop_back();
      if (!record.cells.empty() && !record.cells[0].starts_with('#')) records.push_back(std::move(record));
      record = {line, {""}};
    }
  }
  return records;
}

enum Column : std::uint8_t { kCtNumber, kDensity, kMaterial, kOther };

/// By its letters and digits alone, so "Density (g/cm³)" is density_g_cm3.
Column column_of(std::string_view title) {
  std::string word;
  for (const unsigned char letter : title) {
    if (letter < 0x80 && std::isalnum(letter) != 0) word += static_cast<char>(std::tolower(letter));
  }
  const auto among = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
  };
  if (among({"hu", "ctnumber", "ctnumberhu", "hounsfield", "hounsfieldunit", "hounsfieldunits"}))
    return kCtNumber;
  if (among({"material"})) return kMaterial;
  if (word.starts_with("mass")) word.erase(0, 4);
  if (word.starts_with("physical")) word.erase(0, 8);
  return among({"density", "densitygcm3", "densitygcm", "densitygcc", "densitygml"}) ? kDensity : kOther;
}

bool is_header(const Record& record) {
  const auto has = [&](Column column) { return std::ranges::count(record.cells, column, column_of) > 0; };
  return has(kCtNumber) && has(kDensity);
}

/// The header and the records below it.
std::vector<Record> find_table(const std::filesystem::path& path) {
  std::string text = read_text(path, JsonNode::kMaxBytes);
  if (text.find('\0') != std::string::npos)
    throw InputError(fmt::format("{}: not text in UTF-8; save the table as \"CSV UTF-8\"", path.string()));
  replace_all(text, "\uFEFF", "");
  replace_all(text, "\u00A0", " ");
  replace_all(text, "\u2212", "-");
  replace_all(text, "\r\n", "\n");
  replace_all(text, "\r", "\n");
  for (const char delimiter : {',', ';', '\t'}) {
    std::vector<Record> records = split(text, delimiter);
    records.erase(records.begin(), std::ranges::find_if(records, is_header));
    if (!records.empty()) return records;
  }
  throw InputError(
      fmt::format("{}: no line names the columns hu and density_g_cm3, between commas, semicolons or tabs; "
                  "the density must "
                  "be the mass density in g/cm3, not an electron density",
                  path.string()));
}

/// A mark before three last digits may be a decimal one or group thousands. No density is in the thousands.
double read_number(std::string text, Column column, const std::string& where) {
  const std::string written = text;
  const Range range = column == kCtNumber ? kCtNumberRange : kDensityRange;
  const char* name = column == kCtNumber ? "hu" : "density_g_cm3";
  if (text.starts_with('+')) text.erase(0, 1);
  std::ranges::replace(text, ',', '.');
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size() ||
      !(value >= range.min && value <= range.max)) {
    throw InputError(fmt::format("{}: {} is {:?}; expected a number from {:g} to {:g}", where, name,
                                 written.substr(0, 40), range.min, range.max));
  }
  const std::size_t mark = text.find('.');
  if (column == kCtNumber && mark != std::string::npos && text.size() == mark + 4 && std::abs(value) >= 1 &&
      1000 * std::abs(value) < range.max && text.find_first_of("eE") == std::string::npos) {
    throw InputError(
        fmt::format("{}: hu is {:?}, which may be {:g} or {:g}; write it without grouping thousands", where,
                    written, value, 1000 * value));
  }
  return value;
}

}  // namespace

std::vector<CalibrationRow> read_calibration_table(const std::filesystem::path& path,
                                                   std::vector<std::string>& warnings) {
  const std::vector<Record> records = find_table(path);
  const auto where = [&](const Record& record) {
    return fmt::format("{}: line {}", path.string(), record.line);
  };
  const std::vector<std::string>& titles = records.front().cells;
  std::array<std::optional<std::size_t>, kOther> places;
  for (std::size_t i = 0; i < titles.size(); ++i) {
    const Column column = column_of(titles[i]);
    if (column != kOther && places.at(column)) {
      throw InputError(fmt::format("{}: the columns {:?} and {:?} are for the same thing; expected one",
                                   where(records.front()), titles[*places.at(column)], titles[i]));
    }
    if (column != kOther) {
      places.at(column) = i;
    } else if (!titles[i].empty()) {
      warnings.push_back(
          fmt::format("{}: the column {:?} is not used; only hu, density_g_cm3 and material are",
                      where(records.front()), titles[i]));
    }
  }
  if (records.size() - 1 > kMaxCalibrationRows)
    throw InputError(fmt::format("{}: more rows than the limit of {}", path.string(), kMaxCalibrationRows));

  std::vector<CalibrationRow> rows;
  for (const Record& record : std::span(records).subspan(1)) {
    if (record.cells.size() > titles.size()) {
      throw InputError(fmt::format("{} has {} cells under {} titles; is a decimal comma not in quotes?",
                                   where(record), record.cells.size(), titles.size()));
    }
    const auto cell = [&](Column column) {
      const std::size_t place = places.at(column).value_or(titles.size());
      return place < record.cells.size() ? record.cells[place] : std::string();
    };
    CalibrationRow& row = rows.emplace_back();
    row.where = where(record);
    row.ct_number = read_number(cell(kCtNumber), kCtNumber, row.where);
    row.material = cell(kMaterial);
    if (!cell(kDensity).empty() || row.material.empty())
      row.density = read_number(cell(kDensity), kDensity, row.where);
  }
  return rows;
}

}  // namespace voxgray
