#include "results/checkpoint/version_1.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/errors.hpp"
#include "engine/fingerprint.hpp"
#include "engine/saved_settings.hpp"
#include "formats/files/files.hpp"
#include "formats/text/json_node.hpp"
#include "formats/text/json_text.hpp"
#include "input/input.hpp"
#include "results/folder/run_files.hpp"

namespace voxgray {
namespace {

namespace fs = std::filesystem;

/// Whether each number at or below `place` in the stored record is the same in the other, to nine digits.
/// Both are flattened. Text is left out, as it holds paths, and files may have moved.
bool numbers_agree(const Json& stored, const Json& present, std::string_view place) {
  bool found = false;
  for (const auto& [key, value] : stored.items()) {
    if (!key.starts_with(place) || !value.is_number()) continue;
    const auto other = present.find(key);
    if (other == present.end() || !other->is_number()) return false;
    if (std::abs(value.get<double>() - other->get<double>()) > 1e-9 * std::abs(value.get<double>()))
      return false;
    found = true;
  }
  return found;
}

bool shows_same_case(const Json& stored, const Json& present) {
  constexpr std::array kPlaces{"/phantom/size", "/phantom/spacing_mm", "/phantom/origin_mm",
                               "/phantom/mass_g", "/input/sources"};
  const Json stored_leaves = stored.flatten();
  const Json present_leaves = present.flatten();
  return stored.value("dose_quantity", Json()) == present["dose_quantity"] &&
         stored.value("dose_unit", Json()) == present["dose_unit"] &&
         std::ranges::all_of(
             kPlaces, [&](const char* place) { return numbers_agree(stored_leaves, present_leaves, place); });
}

/// Release 0.1.0 read some sources wrongly, such as noisy time points and rotations through zero. Their
/// tallies are of another problem than their input describes today, so the fingerprint cannot vouch for them.
///
/// The run.json beside one of the tallies vouches instead, if it shows the phantom and the numbers of the
/// sources that are described `today`. The setup then gets the strength that the runs had, and a warning.
bool adopt_first_release_record(const Description& today, std::span<const fs::path> tallies, Setup& setup) {
  Json present = parse_json(today.record);
  present["input"] = parse_json(today.input);
  for (const fs::path& tally : tallies) {
    const fs::path path = tally.parent_path() / kRunRecordName;
    if (std::error_code ignored; !fs::is_regular_file(path, ignored)) continue;
    const std::string text = read_text(path, JsonNode::kMaxBytes);
    static_cast<void>(JsonNode::parse(text, path.string()));  // refuses bad syntax and deep nesting
    const Json stored = parse_json(text);
    if (!stored.is_object() || !shows_same_case(stored, present)) continue;
    if (today.source_particles) {
      const Json strength =
          stored.value(today.unit == DoseUnit::kGray ? "source_particles" : "source_particles_per_s", Json());
      if (!strength.is_number()) continue;
      setup.sources.source_particles = strength.get<double>();
    }
    setup.warnings.push_back(fmt::format(
        "voxgray 0.1.0 read this input's files otherwise than this version does. The dose is the one that it "
        "gave, with the strength in {}; see the changelog for what it got wrong, and run the input again",
        path.string()));
    return true;
  }
  return false;
}

bool is_of_first_release(const CheckpointReader& run) {
  return run.origin().version == "0.1.0";
}

Setup set_up_again(const CheckpointReader& first, const RunState& merged,
                   const std::optional<fs::path>& named) {
  const auto set_up_as_run = [&](Case asked) {
    asked.histories = merged.tally.histories;
    asked.seed = merged.streams[0].seed;
    asked.of_first_release = is_of_first_release(first);
    return set_up(asked);
  };
  if (named) return set_up_as_run(read_case(*named));
  try {
    return set_up_as_run(parse_case(first.input(), first.name()));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}; if the run's files have moved, give `input`", error.what()));
  }
}

}  // namespace

Description describe_from_input(const CheckpointReader& first, std::span<const fs::path> files,
                                const RunState& merged, const std::optional<fs::path>& named) {
  const RunOrigin& origin = first.origin();
  Setup setup = set_up_again(first, merged, named);
  const TransportSettings settings =
      settings_of_saved_run(setup.problem, origin.variance_reduction, merged.transport);
  Description description = describe(setup, settings, origin.variance_reduction);
  bool same_problem = fingerprint(setup.problem) == merged.problem;
  if (!same_problem && is_of_first_release(first) && adopt_first_release_record(description, files, setup)) {
    description = describe(setup, settings, origin.variance_reduction);
    same_problem = true;
  }
  if (!same_problem || description.source_particles.has_value() != origin.absolute) {
    throw InputError(fmt::format(
        "{} is not of the problem that {} now describes; give `input` with the input and files of the runs",
        first.name(), named ? named->string() : "its input"));
  }
  description.version = origin.version;
  return description;
}

}  // namespace voxgray
