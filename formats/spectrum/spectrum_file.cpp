#include "formats/spectrum/spectrum_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <regex>
#include <span>

#include "core/errors.hpp"
#include "core/lower_case.hpp"
#include "core/names.hpp"
#include "formats/spectrum/number_rows.hpp"
#include "formats/text/csv_table.hpp"

namespace voxgray {
namespace {

using Unit = SpectrumHints::Unit;
using Energies = SpectrumHints::Energies;
using Values = SpectrumHints::Values;

/// Energies with a value each, and what the file itself says of them.
struct SpectrumTable {
  std::vector<double> energies, values;
  SpectrumHints stated{};
  std::optional<double> first_edge{};  // below the first of some upper edges
};

[[noreturn]] void refuse_spectrum(const std::filesystem::path& path, std::string_view why) {
  throw InputError(fmt::format("{}: {}", path.string(), why));
}

/// A title; then the count of pairs, the lowest energy and a mode; then pairs of MeV and a value. The modes
/// are those of the egs++ manual's tabulated spectrum: 0 counts per bin and 1 per MeV, each with the bin's
/// upper edge; 2 lines; 3 a density with straight lines between its points.
std::optional<SpectrumTable> egsnrc_table(const NumberRows& file) {
  const std::vector<double>& head = file.rows.front().numbers;
  std::vector<double> pairs;
  for (const NumberRows::Row& row : std::span(file.rows).subspan(1))
    pairs.insert(pairs.end(), row.numbers.begin(), row.numbers.end());
  if (head.size() != 3 || pairs.empty() || 2 * head[0] != static_cast<double>(pairs.size()) ||
      pairs.size() % 2 != 0)
    return std::nullopt;
  const double mode = head[2];
  if (mode != 0 && mode != 1 && mode != 2 && mode != 3) return std::nullopt;

  SpectrumTable table{{},
                      {},
                      {Unit::kMev, mode == 2 ? Energies::kLines : Energies::kUpperEdges,
                       mode == 0 || mode == 2 ? Values::kPerBin : Values::kPerEnergy}};
  table.first_edge = mode == 3 ? pairs[0] : head[1];
  const int steps = mode == 3 ? std::clamp(static_cast<int>(2 * kMaxSpectrumBins / pairs.size()), 1, 16) : 1;
  for (std::size_t i = mode == 3 ? 2 : 0; i < pairs.size(); i += 2) {
    for (int step = 1; step <= steps; ++step) {
      table.energies.push_back(mode == 3 ? std::lerp(pairs[i - 2], pairs[i], 1.0 * step / steps) : pairs[i]);
      table.values.push_back(mode == 3 ? std::lerp(pairs[i - 1], pairs[i + 1], (step - 0.5) / steps)
                                       : pairs[i + 1]);
    }
  }
  return table;
}

bool says_any(std::string_view words, std::initializer_list<std::string_view> clues) {
  return std::ranges::any_of(words.empty() ? decltype(clues){} : clues,
                             [&](std::string_view clue) { return words.find(clue) != words.npos; });
}

/// The first in a title. One that follows a number is that of a voltage or a mean, and one after "per" or
/// "photons/" is the values'.
std::optional<Unit> first_unit(const std::string& title) {
  static const std::regex kUnit("(^|[^a-z])([km]?)ev([^a-z]|$)"),
      kOfAnother("([0-9]|(photons|counts|fluence) ?/|\\bper)[ _(]*$");
  std::smatch found;
  if (!std::regex_search(title, found, kUnit) ||
      std::regex_search(found.prefix().str() + found.str(1), kOfAnother))
    return std::nullopt;
  if (found.length(2) == 0) return Unit::kEv;
  return found.str(2) == "k" ? Unit::kKev : Unit::kMev;
}

/// At a line's start, those two words are the titles of two columns.
bool names_energy_fluence(const std::string& titles) {
  static const std::regex kLater("[a-z].*energy[ _-]?fluence");
  return std::regex_search(titles, kLater);
}

/// What the line above the numbers tells. Earlier lines may speak of a voltage or a mean energy in any unit.
SpectrumHints stated_by_titles(const std::filesystem::path& path, std::span<const std::string> header) {
  constexpr std::size_t kLongestTitles = 300;
  const auto titles_of = [](const std::string& line) { return lower_case(line.substr(0, kLongestTitles)); };
  for (const std::string& line :
       header.last(std::min<std::size_t>(header.size(), 2))) {  // units may have a row
    if (names_energy_fluence(titles_of(line)))
      refuse_spectrum(
          path,
          "its values are an energy fluence; expected numbers of particles, so divide each by its energy");
  }
  const std::string text = titles_of(header.back());
  const std::string first_title = text.substr(0, text.find_first_of(",;\t"));
  const std::string all = csv_word(text), first = csv_word(first_title);
  SpectrumHints stated{.unit = first_unit(first_title)};
  if (says_any(first, {"centre", "center", "mid"})) stated.energies = Energies::kCentres;
  if (says_any(first, {"lower"})) stated.energies = Energies::kLowerEdges;
  if (says_any(first, {"upper"})) stated.energies = Energies::kUpperEdges;
  if (says_any(all, {"perbin"})) stated.values = Values::kPerBin;
  if (says_any(all, {"perkev", "permev"}) || says_any(text, {"/kev", "/mev", "kev^-1", "mev^-1"}))
    stated.values = Values::kPerEnergy;
  return stated;
}

/// Two columns; three with each bin's two edges; or SpekPy's three, of which the last is a part of the
/// second.
SpectrumTable column_table(const std::filesystem::path& path, NumberRows file) {
  const bool is_spekpy = std::ranges::any_of(
      file.header, [](const std::string& line) { return line.starts_with("# spekpy version"); });
  const std::size_t columns = file.rows.front().numbers.size();
  SpectrumTable table;
  if (!file.header.empty()) table.stated = stated_by_titles(path, file.header);
  if (is_spekpy) table.stated = {Unit::kKev, Energies::kCentres, Values::kPerEnergy};
  const bool has_edges = columns == 3 && !is_spekpy;
  if (file.rows.front().numbers[0] > file.rows.back().numbers[0]) std::ranges::reverse(file.rows);
  if (has_edges) {
    table.stated.energies = Energies::kUpperEdges;
    table.first_edge = file.rows.front().numbers[0];
  }
  for (const auto& [line, numbers] : file.rows) {
    if (numbers.size() != columns || columns < 2 || columns > 3 ||
        (has_edges && !table.energies.empty() &&
         std::abs(numbers[0] - table.energies.back()) > 1e-6 * numbers[0])) {
      refuse_spectrum(
          path, fmt::format(
                    "line {} has {} numbers; expected rows of an energy and a value, or of the two edges of "
                    "adjoining bins and a value, or a whole spectrum of SpekPy or EGSnrc",
                    line, numbers.size()));
    }
    table.energies.push_back(numbers[has_edges ? 1 : 0]);
    table.values.push_back(numbers[has_edges ? 2 : 1]);
  }
  return table;
}

/// What the file or the user says. They must not differ.
template <class Choice, std::size_t Count>
std::optional<Choice> agreed(std::optional<Choice> stated, std::optional<Choice> given,
                             const std::array<std::string_view, Count>& names, const std::string& key,
                             const std::filesystem::path& path) {
  if (stated && given && stated != given) {
    throw InputError(fmt::format("{} is {:?}, but {} itself says {:?}; leave the key out, or mend the file",
                                 key, name_of(names, *given), path.string(), name_of(names, *stated)));
  }
  return stated ? stated : given;
}

bool has_even_steps(std::span<const double> energies) {
  if (energies.size() < 2) return false;
  const double step = (energies.back() - energies.front()) / static_cast<double>(energies.size() - 1);
  const auto is_uneven = [&](double low, double high) { return std::abs(high - low - step) > 0.01 * step; };
  return std::ranges::adjacent_find(energies, is_uneven) == energies.end();
}

/// Whether it hardly matters where in its bin an energy lies: half a bin is under 2 % of the mean.
bool has_fine_bins(const SpectrumTable& table) {
  double moment = 0, total = 0;
  for (std::size_t i = 0; i < table.values.size(); ++i) {
    moment += table.values[i] * table.energies[i];
    total += table.values[i];
  }
  return has_even_steps(table.energies) &&
         (table.energies[1] - table.energies[0]) / 2 * total <= 0.02 * moment;
}

/// A bin without a neighbour on one side is as wide as the one on its other side.
std::vector<double> edges_of(const SpectrumTable& table, Energies kind) {
  const std::vector<double>& at = table.energies;
  std::vector<double> edges = at;
  if (kind == Energies::kUpperEdges) {
    edges.insert(edges.begin(), table.first_edge ? *table.first_edge : 2 * at[0] - at[1]);
  } else if (kind == Energies::kLowerEdges) {
    edges.push_back(2 * at.back() - at[at.size() - 2]);
  } else {
    edges.push_back(at.back() + (at.back() - at[at.size() - 2]) / 2);
    edges[0] = at[0] - (at[1] - at[0]) / 2;
    for (std::size_t i = 1; i < at.size(); ++i) edges[i] = (at[i - 1] + at[i]) / 2;
  }
  return edges;
}

std::vector<SpectrumBin> bins_of_table(const std::filesystem::path& path, const SpectrumTable& table,
                                       const SpectrumHints& given) {
  const auto unit =
      agreed(table.stated.unit, given.unit, SpectrumHints::kUnitNames, given.where + ".energy_unit", path);
  auto kind = agreed(table.stated.energies, given.energies, SpectrumHints::kEnergiesNames,
                     given.where + ".energies", path);
  auto values =
      agreed(table.stated.values, given.values, SpectrumHints::kValuesNames, given.where + ".values", path);
  const auto ask_for = [&](std::string_view doubt, std::string_view key,
                           std::span<const std::string_view> names) {
    refuse_spectrum(path, fmt::format(R"({}; in {}, give {{"file": ..., "{}": ...}} with one of "{}")", doubt,
                                      given.where, key, fmt::join(names, R"(", ")")));
  };
  if (!unit)
    ask_for("the unit of its energies is ambiguous, as their title names none", "energy_unit",
            SpectrumHints::kUnitNames);
  if (!kind && has_fine_bins(table)) kind = Energies::kCentres;
  if (!kind)
    ask_for("its energies are far apart or uneven, so what they stand for is ambiguous", "energies",
            SpectrumHints::kEnergiesNames);
  const double to_mev = std::array{1e-6, 1e-3, 1.0}.at(static_cast<std::size_t>(unit.value()));

  std::vector<SpectrumBin> bins;
  if (kind == Energies::kLines) {
    for (std::size_t i = 0; i < table.values.size(); ++i)
      bins.push_back({to_mev * table.energies[i], to_mev * table.energies[i], table.values[i]});
    std::ranges::stable_sort(bins, {}, &SpectrumBin::low);
    return bins;
  }
  if (table.energies.size() < 2 && !table.first_edge)
    refuse_spectrum(path, "one row does not tell the width of its bin");
  const std::vector<double> edges = edges_of(table, kind.value());
  if (std::ranges::adjacent_find(edges, std::greater_equal{}) != edges.end() ||
      std::ranges::adjacent_find(table.energies, std::greater_equal{}) != table.energies.end())
    refuse_spectrum(path, "its energies do not ascend, or one stands twice; expected one spectrum");
  if (!values && !has_even_steps(edges) && edges.size() > 2)
    ask_for("its bins differ in width, so the unit of its values is ambiguous", "values",
            SpectrumHints::kValuesNames);
  for (std::size_t i = 0; i < table.values.size(); ++i) {
    const double width = values == Values::kPerEnergy ? edges[i + 1] - edges[i] : 1;
    bins.push_back({to_mev * edges[i], to_mev * edges[i + 1], width * table.values[i]});
  }
  return bins;
}

}  // namespace

std::vector<SpectrumBin> read_spectrum_file(const std::filesystem::path& path, const SpectrumHints& hints) {
  const std::string extension = lower_case(path.extension().string());
  const bool is_named_egsnrc = extension == ".spectrum" || extension == ".ensrc";
  std::optional<SpectrumTable> table;
  if (is_named_egsnrc) table = egsnrc_table(read_number_rows(path, kMaxSpectrumBins + 1, /*is_egsnrc=*/true));
  if (!table) {
    NumberRows file = read_number_rows(path, kMaxSpectrumBins + 1, /*is_egsnrc=*/false);
    table = egsnrc_table(file);
    if (!table) table = column_table(path, std::move(file));
  }
  if (table->values.size() > kMaxSpectrumBins)
    refuse_spectrum(path, fmt::format("more bins than the limit of {}", kMaxSpectrumBins));
  if (std::ranges::min(table->values) < 0 || !(std::ranges::max(table->values) > 0))
    refuse_spectrum(path, "a value is negative, or none is above zero");
  return bins_of_table(path, *table, hints);
}

}  // namespace voxgray
