#include "setup/sources/source_findings.hpp"

#include <set>

namespace voxgray {
namespace {

template <class Findings>
std::vector<const Findings*> of_kind(const std::vector<KindFindings>& kinds) {
  std::vector<const Findings*> found;
  for (const KindFindings& kind : kinds) {
    if (const auto* findings = std::get_if<Findings>(&kind)) found.push_back(findings);
  }
  return found;
}

}  // namespace

std::vector<CaseSource> SourceFindings::resolved() const {
  std::vector<CaseSource> sources;
  for (const KindFindings& kind : kinds)
    std::visit([&](const auto& findings) { sources.emplace_back(findings.resolved); }, kind);
  return sources;
}

std::vector<const PlanFindings*> SourceFindings::plans() const {
  return of_kind<PlanFindings>(kinds);
}

std::vector<const BrachyFindings*> SourceFindings::brachy_plans() const {
  return of_kind<BrachyFindings>(kinds);
}

std::optional<double> SourceFindings::prescription() const {
  std::set<double> stated;
  const auto add = [&](const auto& all) {
    for (const auto* each : all) {
      if (const std::optional<double>& dose = each->resolved.implant.prescription) stated.insert(*dose);
    }
  };
  add(of_kind<SealedFindings>(kinds));
  add(brachy_plans());
  if (stated.size() == 1) return *stated.begin();
  if (stated.empty() && kinds.size() == 1 && !brachy_plans().empty())
    return brachy_plans().front()->delivery.prescription;
  return std::nullopt;
}

}  // namespace voxgray
