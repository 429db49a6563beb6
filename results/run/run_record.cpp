#include "results/run/run_record.hpp"

#include <array>

#include "core/version.hpp"
#include "formats/text/json_text.hpp"
#include "results/description/prepared_record.hpp"
#include "results/radiobiology/effect_files.hpp"
#include "results/run/part_tables.hpp"
#include "results/run/point_doses.hpp"
#include "results/run/treatment.hpp"
#include "setup/case/names.hpp"

namespace voxgray {
namespace {

constexpr std::array<std::string_view, 4> kEndingNames{"histories", "uncertainty", "time_limit", "merge"};

Json summary_json(const std::optional<DoseSummary>& summary) {
  if (!summary) return nullptr;
  return {{"maximum_dose", summary->maximum},
          {"maximum_position_mm", list(summary->position)},
          {"maximum_is_noise", summary->maximum_is_noise},
          {"mean_uncertainty", summary->mean_uncertainty}};
}

Json streams_json(const std::vector<Stream>& streams) {
  Json json;
  for (const auto& [seed, first, count] : streams)
    json.push_back({{"seed", seed}, {"first_history", first}, {"histories", count}});
  return json;
}

Json target_json(const UncertaintyTarget& target, double reached, const Outcome& outcome) {
  const std::vector<Structure>& structures = *outcome.description.structures;
  using enum UncertaintyTarget::Region;
  Json json{{"uncertainty", target.uncertainty}, {"reached", reached}};
  if (target.region == kAboveThreshold) {
    json["above"] = target.threshold;
  } else if (target.region == kIsodose) {
    json["isodose"] = isodose_of(outcome);
  } else if (target.region == kAllMeans) {
    json["of_mean"] = "all";
  } else {
    json[target.region == kStructureVoxels ? "in" : "of_mean"] = structures[target.structure].name;
  }
  return json;
}

}  // namespace

std::string run_record_text(const Outcome& outcome, const WrittenFiles& files) {
  const Description& description = outcome.description;
  const RunState& state = outcome.state;
  const RunResult& result = outcome.result;
  const RunDetails& details = outcome.details;
  const EnergyBalance& energy = result.energy;
  Json json;
  json["format_version"] = kRunRecordVersion;
  json["voxgray_version"] = program_version();
  json["histories"] = state.tally.histories;
  json["seed"] = state.streams.front().seed;
  json["ended_by"] = name_of(kEndingNames, result.ending);
  if (details.target) json["target"] = target_json(*details.target, *result.target_uncertainty, outcome);
  json["streams"] = streams_json(state.streams);
  json["resumed_histories"] = details.resumed_histories;
  json["backend"] = state.backend;
  json["device"] = result.device.name;
  json["ranks"] = result.ranks;
  json["reductions"] = {{"count", result.reductions}, {"seconds", result.reduction_seconds}};
  json["formats"] = files.formats;
  json["files"] = files.names;
  json["seconds"] = {{"setup", details.setup_seconds},
                     {"transport", result.transport_seconds},
                     {"output", result.readout_seconds + files.seconds}};
  json["energy_MeV"] = {
      {"emitted", energy.emitted}, {"deposited", energy.deposited}, {"escaped", energy.escaped}};
  json["summary"] = summary_json(outcome.summary);
  json["settings"] = settings_json(description.settings, description.variance_reduction);
  json.update(parse_json(description.record));
  add_parts_to_record(outcome, json);
  if (outcome.effects) json["radiobiology"] = effects_record(*outcome.effects, description.unit_name());
  add_treatment_to_record(outcome, json);
  add_point_doses_to_record(outcome, json);
  json["warnings"] = outcome.all_warnings();
  json["input"] = parse_json(input_text(description, state));
  return record_text(json);
}

}  // namespace voxgray
