#include "results/sources/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <variant>

#include "core/names.hpp"
#include "results/sources/activity_account.hpp"
#include "results/sources/analytic_account.hpp"
#include "results/sources/chain_account.hpp"
#include "results/sources/phase_space_account.hpp"
#include "results/sources/plan_account.hpp"
#include "results/sources/radioembolisation_account.hpp"
#include "results/sources/scanner_account.hpp"
#include "results/sources/sealed_account.hpp"
#include "results/sources/structure_account.hpp"

namespace voxgray {
namespace {

constexpr std::size_t kMaxSourcesShown = 20;

std::vector<SourceText> texts_of(const SourceFindings& sources) {
  std::vector<SourceText> texts;
  for (const KindFindings& kind : sources.kinds)
    texts.push_back(std::visit([](const auto& found) { return source_text(found); }, kind));
  return texts;
}

/// "25 fractions", or "25 fractions of sources[0] and one fraction of sources[2]". Empty if no source has
/// one.
std::string periods_text(const std::vector<SourceText>& texts) {
  if (texts.size() == 1) return texts.front().period;
  std::vector<std::string> periods;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (!texts[i].period.empty()) periods.push_back(fmt::format("{} of sources[{}]", texts[i].period, i));
  }
  return fmt::to_string(fmt::join(periods, " and "));
}

/// Moves the figures of one kind out of all the texts. More than `most` would
/// make the report and the checkpoint too large, so the last one then says how many are left out.
template <class Figure>
std::vector<Figure> gathered(std::vector<SourceText>& texts, std::vector<Figure> Figures::* kind,
                             std::size_t most) {
  std::vector<Figure> all;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    for (Figure& figure : texts[i].figures.*kind) {
      if (texts.size() > 1) figure.title = fmt::format("sources[{}]: {}", i, figure.title);
      all.push_back(std::move(figure));
    }
  }
  if (all.size() > most) {
    all[most - 1].rows.emplace_back("Not shown", fmt::format("{} more like this", all.size() - most));
    all.resize(most);
  }
  return all;
}

}  // namespace

Figures source_figures(const SourceFindings& sources) {
  constexpr std::size_t kMaxOverlays = 64, kMaxCurves = 200;
  std::vector<SourceText> texts = texts_of(sources);
  return {gathered(texts, &Figures::overlays, kMaxOverlays), gathered(texts, &Figures::curves, kMaxCurves)};
}

TextRows source_rows(const SourceFindings& sources) {
  const std::vector<SourceText> texts = texts_of(sources);
  TextRows rows;
  for (std::size_t i = 0; i < std::min(texts.size(), kMaxSourcesShown); ++i) {
    const std::string share = texts.size() > 1 ? fmt::format("{:.3g} %: ", 100 * sources.shares[i]) : "";
    rows.emplace_back(i == 0 ? "Sources" : "", share + texts[i].summary);
  }
  if (texts.size() > kMaxSourcesShown)
    rows.emplace_back("", fmt::format("and {} more", texts.size() - kMaxSourcesShown));
  for (auto text = texts.begin(); text != texts.end(); ++text) {
    const bool is_repeat =
        std::ranges::count(texts.begin(), text, text->details, &SourceText::details) > 0;  // as a seed's are
    if (!is_repeat) rows.insert(rows.end(), text->details.begin(), text->details.end());
  }
  for (std::size_t i = 0; i < std::min(texts.size(), kMaxSourcesShown); ++i)
    std::ranges::copy(chain_rows(sources, i), std::back_inserter(rows));
  return rows;
}

std::string quantity_text(const SourceFindings& sources, std::string_view quantity) {
  const std::vector<SourceText> texts = texts_of(sources);
  std::string text = fmt::format("{} in {}", quantity, name_of(kDoseUnitNames, sources.unit));
  if (const std::string periods = periods_text(texts); !periods.empty()) return text + ", for " + periods;

  const bool all_decay = std::ranges::all_of(texts, &SourceText::decays);
  if (const std::optional<double> particles = sources.source_particles) {
    if (all_decay) return text + ", from " + amount_text(*particles, sources.unit);
    return fmt::format("{}, from {:.6g} source particles{}", text, *particles,
                       std::ranges::any_of(texts, &SourceText::decays) ? " and decays" : "");
  }
  if (all_decay) return text + "; a history is one decay";
  const std::string& history = texts.front().history;
  const bool all_alike = std::ranges::count(texts, history, &SourceText::history) == std::ssize(texts);
  return all_alike && !history.empty() ? text + "; a history is " + history : text;
}

Json sources_record(const SourceFindings& sources) {
  const bool alone = sources.kinds.size() == 1;
  Json run = Json::object();
  Json entries = Json::array();
  bool any_has_fields = false;
  for (std::size_t i = 0; i < sources.kinds.size(); ++i) {
    Json entry{{"share", sources.shares[i]}};
    const RecordPlace place{run, alone ? run : entry, i};
    std::visit([&](const auto& found) { add_to_record(found, place); }, sources.kinds[i]);
    any_has_fields |= entry.size() > 1;
    entries.push_back(entry);
  }
  if (any_has_fields) run["sources"] = entries;
  if (const std::optional<double> dose = sources.prescription()) run["sealed"]["prescription_Gy"] = *dose;
  add_chains_to_record(sources, run);
  return run;
}

}  // namespace voxgray
