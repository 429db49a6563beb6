#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/second_check/structure_figures.hpp"
#include "core/names.hpp"
#include "results/report/html_page.hpp"
#include "results/report/page.hpp"
#include "results/verify/anonymous.hpp"
#include "results/verify/checks.hpp"
#include "results/verify/outcome.hpp"
#include "results/verify/verdict_record.hpp"
#include "results/verify/verified_plan.hpp"

namespace voxgray {

// Embedded by results/CMakeLists.txt.
std::string_view verdict_markup();
std::string_view verdict_script();
std::string_view verdict_picture_script();

namespace {

using PageJson = nlohmann::json;

/// The slices cross in the high dose, and one passes through the largest failing region.
Slices choose_slices(const CheckedDoses& doses, const PlanFigures& figures) {
  // Slices looks for what is above half the maximum, so all but the high dose is put below that.
  std::vector<float> dose = doses.planned;
  const double high = kStandInLevel * figures.maximum;
  for (float& value : dose) value = value >= high ? value : std::max(value / 2, 0.0F);
  return {BinEdges::of(doses.grid), dose, figures.maximum, figures.region.position.z};
}

/// `figures` has the names that may be shown.
PageJson pictures_json(const CheckedDoses& doses, const PlanFigures& figures) {
  const Slices slices = choose_slices(doses, figures);
  Page page;
  page.unit = "Gy";
  page.maximum = figures.maximum;
  const auto add_layer = [&](std::string name, Scale scale, const std::vector<float>& values) {
    page.layers.push_back({std::move(name), scale, [&slices, &values] {
                             return slices.sample([&](std::size_t voxel) { return values[voxel]; });
                           }});
  };
  add_layer("dose", Scale::kDose, doses.planned);
  add_layer("evaluated", Scale::kDose, doses.ours);
  add_layer("gamma", Scale::kGamma, doses.gamma);
  add_layer("density", Scale::kDensity, doses.density);
  page.outlined = doses.targets;
  page.dvhs = {doses.planned_dvh, doses.our_dvh};
  for (Dvh& dvh : page.dvhs) {
    for (std::size_t i = 0; i < dvh.structures.size(); ++i)
      dvh.structures[i].name = figures.structures[i].name;
  }
  return page_json(page, slices);
}

PageJson words_json(State worst) {
  const VerdictWords words = outcome_of(worst);
  return {{"key", words.key}, {"title", words.title}, {"meaning", words.meaning}};
}

PageJson checks_json(const PlanFigures& figures) {
  PageJson json = PageJson::array();
  for (const CheckRow& row : check_rows(figures)) {
    json.push_back({{"check", row.check},
                    {"subject", row.subject},
                    {"value", row.value},
                    {"tolerance", row.tolerance},
                    {"action", row.action},
                    {"state", name_of(kStateKeys, row.state)}});
  }
  return json;
}

}  // namespace

std::string verdict_html(const Verification& verification) {
  const Verification shown = without_doses(verification, verification.anonymous);
  PageJson data{{"words", words_json(worst_state(shown))}, {"sheets", PageJson::array()}};
  for (std::size_t state = 0; state < kStateKeys.size(); ++state)
    data["stateWords"][kStateKeys[state]] = kStateWords[state];
  for (std::size_t index = 0; index < shown.plans.size(); ++index) {
    const PlanFigures& figures = shown.plans[index].check.figures;
    data["sheets"].push_back(
        {{"words", words_json(figures.worst())},
         {"checks", checks_json(figures)},
         {"pictures", figures.compares_volume ? pictures_json(verification.plans[index].check.doses, figures)
                                              : PageJson()}});
  }
  // The scripts for pictures take their one grid from `report`. As a function's body, they serve each plan.
  const std::string script =
      fmt::format("{}\nasync function drawPictures(report, plan, section) {{\n{}\n}}\nmain();",
                  verdict_script(), verdict_picture_script());
  ReportText text;
  text.title = "Independent dose check";
  text.record = compact_text(verdict_record(shown));
  return html_page(verdict_markup(), script, text, std::move(data));
}

}  // namespace voxgray
