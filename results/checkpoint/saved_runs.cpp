#include "results/checkpoint/saved_runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/errors.hpp"
#include "engine/fingerprint.hpp"
#include "engine/memory.hpp"
#include "engine/model/tally_layout.hpp"
#include "engine/readout.hpp"
#include "formats/text/json_text.hpp"
#include "geometry/structure_algebra.hpp"
#include "results/checkpoint/checkpoint.hpp"
#include "results/checkpoint/version_1.hpp"
#include "results/folder/run_files.hpp"
#include "setup/case/names.hpp"

namespace voxgray {
namespace {

namespace fs = std::filesystem;

/// Why a saved run's histories are not those of the other; empty if they are.
std::string difference(const CheckpointReader& saved, const RunOrigin& origin, const RunState& state) {
  const RunOrigin& its = saved.origin();
  if (its.version != origin.version && its.variance_reduction == origin.variance_reduction &&
      saved.state().transport != state.transport) {
    return fmt::format(
        "it was made by voxgray {}, whose transport differs. `voxgray merge` gives its dose, alone or with "
        "others of its version; new histories need a run of their own",
        its.version);
  }
  if (saved.state().problem != state.problem || its.absolute != origin.absolute)
    return "it is of another problem: a key of the input, or a file that the input names, differs";
  if (saved.state().transport == state.transport) return {};
  if (its.variance_reduction != origin.variance_reduction)
    return fmt::format("it has `variance_reduction` {}",
                       name_of(kVarianceReductionNames, its.variance_reduction));
  return "its transport differs";
}

std::string stream_difference(std::span<const Stream> saved, const Stream& wanted, std::uint64_t histories) {
  if (saved.size() > 1) return "it is a merge of several streams; run another seed, and merge again";
  if (saved[0].seed != wanted.seed) return fmt::format("its seed is {}, not {}", saved[0].seed, wanted.seed);
  if (saved[0].first != wanted.first)
    return fmt::format("its `first_history` is {}, not {}", saved[0].first, wanted.first);
  if (saved[0].count > histories) {
    return fmt::format("it has {} histories already, and {} are asked for; give a larger `histories`",
                       saved[0].count, histories);
  }
  return {};
}

/// A stream of one of the files of a merge.
struct Part {
  Stream stream;
  std::size_t file = 0;  // its index

  auto operator<=>(const Part&) const = default;
};

/// Sorted, with neighbours joined. Refuses histories that stand twice.
std::vector<Stream> joined_streams(std::vector<Part> parts, std::span<const fs::path> files) {
  std::sort(parts.begin(), parts.end());
  std::vector<Stream> streams{parts[0].stream};
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const auto& [stream, file] = parts[i];
    Stream& last = streams.back();
    if (stream.overlaps(last)) {
      throw InputError(fmt::format(
          "{} and {} both hold history {} of seed {}; give each run a `seed` or a `first_history` of its own",
          files[parts[i - 1].file].string(), files[file].string(), stream.first, stream.seed));
    }
    if (stream.seed == last.seed && stream.first == last.first + last.count) {
      last.count += stream.count;
    } else {
      streams.push_back(stream);
    }
  }
  return streams;
}

/// The state of all the files together, without voxels. Refuses runs that cannot be added to the first.
RunState merged_state(const CheckpointReader& first, std::span<const fs::path> files,
                      const MergeOptions& options) {
  RunState state = first.state();
  state.tally = {};
  state.seconds = 0;
  state.target = state.next_test = 0;
  std::vector<Part> parts;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const CheckpointReader saved(files[i]);
    std::string cause = difference(saved, first.origin(), state);
    if (cause.empty() && saved.state().units_per_mev != state.units_per_mev)
      cause = "its tally has another unit";
    if (cause.empty() && !options.input && saved.origin().radiobiology != first.origin().radiobiology)
      cause = "its radiobiology differs; give `input` with the one that is to hold for all";
    if (!cause.empty())
      throw InputError(fmt::format("{} cannot be merged with {}: {}", saved.name(), first.name(), cause));
    for (const Stream& stream : saved.state().streams) parts.push_back({stream, i});
    state.tally.add_totals(saved.state().tally);
    state.seconds += saved.state().seconds;
    state.add_backend(saved.state().backend);
    if (state.tally.histories > Problem::kMaxHistories || parts.size() > kMaxStreams) {
      throw InputError(fmt::format("{}: a merge may have {} histories in {} streams, and this one has more",
                                   saved.name(), Problem::kMaxHistories, kMaxStreams));
    }
  }
  state.streams = joined_streams(std::move(parts), files);
  return state;
}

/// Whether two streams hold a history of the same number, whatever their seeds.
bool share_history_numbers(std::vector<Stream> streams) {
  for (Stream& stream : streams) stream.seed = 0;
  std::ranges::sort(streams);
  return std::ranges::adjacent_find(streams, &Stream::overlaps) != streams.end();
}

/// That of the first file that has one.
std::optional<Description> stored_description(std::span<const fs::path> files) {
  for (const fs::path& file : files) {
    if (const CheckpointReader saved(file); saved.has_description()) return saved.description();
  }
  return std::nullopt;
}

/// Whether an RTDOSE names the frame of reference and the plan that the description's record does.
bool agrees_with_record(const DoseReferences& references, const Description& description) {
  const Json record = parse_json(description.record).flatten();
  const Json frame = record.value("/frame_of_reference_uid", Json());
  const Json plan = record.value("/plan/uid", Json());
  return (!frame.is_string() || frame == references.known_frame()) &&
         (!plan.is_string() || references.sum().plans.contains(plan.get<std::string>()));
}

/// Takes the patient, the study and the plan from an RTDOSE that one of the runs wrote, if there is one.
void take_identity_from_rtdose(std::span<const fs::path> files, Description& description) {
  const std::string name = dose_file_name("dcm");
  for (const fs::path& file : files) {
    // Beside a checkpoint.bin may stand the result of another problem, which the run was about to replace.
    if (file.filename() != kTallyName || std::ranges::count(files_of_run(file.parent_path()), name) == 0)
      continue;
    try {
      const DoseReferences written = read_dose_references(file.parent_path() / name);
      if (!agrees_with_record(written, description)) continue;
      description.references.context = written.context;
      description.references.plan = written.plan;
      description.lacks_identity = false;
      return;
    } catch (const InputError&) {
      continue;  // another run's RTDOSE, or the CT, may still serve
    }
  }
}

Description merged_description(const CheckpointReader& first, std::span<const fs::path> files,
                               const RunState& state, const MergeOptions& options) {
  std::optional<Description> stored = options.input ? std::nullopt : stored_description(files);
  if (!stored) return describe_from_input(first, files, state, options.input);
  if (options.needs_references && stored->lacks_identity) take_identity_from_rtdose(files, *stored);
  if (!options.needs_references || !stored->lacks_identity) return std::move(*stored);
  try {
    return describe_from_input(CheckpointReader(stored->name), files, state, std::nullopt);
  } catch (const InputError& error) {
    throw InputError(fmt::format(
        "an RTDOSE names its patient, whom a tally does not, and none of the runs has an RTDOSE to take that "
        "from. Leave dcm out of `format`, or let the merge read the runs' input: {}",
        error.what()));
  }
}

}  // namespace

std::optional<fs::path> find_saved_run(const fs::path& folder) {
  for (const std::string_view name : {kCheckpointName, kTallyName}) {
    if (std::error_code ignored; fs::exists(fs::symlink_status(folder / name, ignored))) return folder / name;
  }
  return std::nullopt;
}

RunState resume_run(const fs::path& file, const Description& description, const RunState& initial,
                    std::uint64_t histories) {
  CheckpointReader saved(file);
  RunState state = saved.state();
  std::string cause = difference(saved, origin_of(description), initial);
  if (cause.empty()) cause = stream_difference(state.streams, initial.streams[0], histories);
  if (!cause.empty()) throw InputError(fmt::format("{} cannot be resumed: {}", saved.name(), cause));
  saved.add_voxels(state.tally.voxels);
  return state;
}

MergedRuns plan_merge(std::span<const fs::path> files, const MergeOptions& options) {
  const CheckpointReader first(files[0]);
  MergedRuns merged;
  merged.state = merged_state(first, files, options);
  merged.description = merged_description(first, files, merged.state, options);
  // Another seed would give the same particles again, and their noise would count as independent.
  if (merged.description.replays_particles && share_history_numbers(merged.state.streams)) {
    throw InputError(fmt::format(
        "{}: the runs use the same histories of their phase space, whatever their seeds; give each a "
        "`first_history` of its own",
        first.name()));
  }
  for (const fs::path& file : files) {
    if (file.filename() == kCheckpointName)
      merged.warnings.push_back(
          fmt::format("{} is of an unfinished run, and is merged as it is", file.string()));
  }
  if (fingerprint(merged.description.settings) != merged.state.transport) {
    merged.warnings.push_back(fmt::format(
        "the runs were made by voxgray {}, whose transport differs; the settings given are this version's",
        merged.description.version));
  }
  return merged;
}

void add_merged_voxels(std::span<const fs::path> files, RunState& state) {
  // A run that is still going may have saved again since the plan was made.
  DoseTally totals;
  for (const fs::path& file : files) {
    CheckpointReader saved(file);
    if (saved.state().problem != state.problem) break;
    saved.add_voxels(state.tally.voxels);
    totals.add_totals(saved.state().tally);
  }
  if (totals.histories != state.tally.histories || totals.escaped != state.tally.escaped)
    throw InputError("a run has saved while it was being merged; merge again");
}

void require_merge_memory(const Description& description) {
  // Like a run on a GPU, a merge has one tally on the host.
  const MemoryEstimate estimate = estimate_memory(description.phantom->grid, *description.structures,
                                                  /*on_gpu=*/true, description.has_parts);
  require_memory(estimate.host, "the merge");
}

RunResult read_out(const Description& description, const RunState& state) {
  // A tally with more channels than structures is of a run that also tallied their energies.
  const Phantom& phantom = *description.phantom;
  std::vector<Structure> tallied = *description.structures;
  if (!TallyLayout(phantom.grid, tallied.size(), description.quantity, description.settings.sealed_kerma,
                   description.has_parts)
           .fits(state.tally))
    tallied = with_energy_tallies(tallied, phantom);
  TallyBasis basis{.structures = tallied,
                   .dose_quantity = description.quantity,
                   .settings = description.settings,
                   .history_energy = description.max_history_energy,
                   .alpha_energy = description.alpha_energy,
                   .has_parts = description.has_parts};
  if (description.alpha_dose) basis.alpha_dose = *description.alpha_dose;
  return read_out(phantom, basis, state);
}

}  // namespace voxgray
