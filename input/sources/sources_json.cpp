#include "input/sources/sources_json.hpp"

#include <functional>
#include <string_view>
#include <variant>

#include "input/sources/activity_json.hpp"
#include "input/sources/analytic_json.hpp"
#include "input/sources/phase_space_json.hpp"
#include "input/sources/plan_json.hpp"
#include "input/sources/radioembolisation_json.hpp"
#include "input/sources/scanner_json.hpp"
#include "input/sources/sealed_json.hpp"
#include "input/sources/structure_source_json.hpp"

namespace voxgray {
namespace {

constexpr std::size_t kMaxSources = 1000;

struct SourceType {
  std::string_view name;
  std::function<CaseSource(const JsonNode&, const Locator&)> read;
};

/// Only its file tells whether a plan is of beams or of brachytherapy. But beams need a linac, so without one
/// it is taken for brachytherapy until set-up opens it.
CaseSource read_either_plan(const JsonNode& node, const Locator& locator) {
  const bool is_of_beams = node["linac"].present() || node["beams"].present() || node["bolus"].present() ||
                           node["fluence_mode"].present() ||
                           (node["placement"].is_object() && !node["placement"]["shift_mm"].present() &&
                            !node["placement"].keys().empty());
  if (is_of_beams) return read_plan_source(node, locator);
  return read_brachy_plan_source(node, locator);
}

CaseSource read_source(const JsonNode& node, const Locator& locator) {
  const std::vector<SourceType> types{
      {"beam", read_beam_source},
      {"box", read_box_source},
      {"point", read_point_source},
      {"activity", read_activity_source},
      {"structure_activity", read_structure_source},
      {"radioembolisation", read_radioembolisation_source},
      {"phase_space", read_phase_space_source},
      {"plan", read_either_plan},
      {"scanner", read_scanner_source},
      {"sealed", read_sealed_source},
  };
  JsonNode::Names names;
  for (const SourceType& type : types) names.push_back(type.name);
  return types[node["type"].choice(names)].read(node, locator);
}

}  // namespace

std::vector<CaseSource> read_sources(const JsonNode& node, const Locator& locator) {
  std::vector<CaseSource> sources;
  for (const JsonNode& item : node.items(1, kMaxSources, "sources"))
    sources.push_back(read_source(item, locator));
  check_injections(sources);
  return sources;
}

Json sources_json(std::span<const CaseSource> sources) {
  Json json = Json::array();
  for (const CaseSource& source : sources)
    json.push_back(std::visit([](const auto& kind) { return source_json(kind); }, source));
  return json;
}

}  // namespace voxgray
