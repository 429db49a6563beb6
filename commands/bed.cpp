#include "commands/bed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "commands/options.hpp"
#include "core/errors.hpp"
#include "core/phases.hpp"
#include "formats/files/files.hpp"
#include "formats/files/input_files.hpp"
#include "input/radiobiology_json.hpp"
#include "results/dose/structured_dose.hpp"
#include "results/folder/output_folder.hpp"
#include "results/radiobiology/effect_files.hpp"
#include "results/run/run_volumes.hpp"
#include "setup/radiobiology/tissues.hpp"

namespace voxgray::commands {
namespace {

/// Those that can say that they hold no absorbed dose.
constexpr std::array<std::string_view, 4> kBedFormats{"nrrd", "nii.gz", "mha", "dcm"};

Radiobiology load_radiobiology(const std::string& given) {
  const std::size_t first = given.find_first_not_of(" \t\r\n");
  const bool is_json = first != given.npos && given[first] == '{';
  const std::string text = is_json ? given : read_text(given, JsonNode::kMaxBytes);
  const std::string name = is_json ? "the constants" : given;
  // A whole input will do too.
  const JsonNode whole = JsonNode::parse(text, name);
  const bool has_key = whole.is_object() && whole["radiobiology"].present();
  const JsonNode root = has_key ? whole["radiobiology"] : JsonNode::parse(text, name, "radiobiology");
  Radiobiology asked = read_radiobiology(root);
  if (asked.all_tissue.alpha_rbe)
    root["alpha_rbe"].fail("none, as a dose from a file does not tell its alpha part");
  return asked;
}

void check_dose_has_a_bed(const SourcedDose& dose) {
  const std::string& name = dose.map.name;
  if (dose.map.unit.empty()) {
    throw InputError(fmt::format(
        "{} states no unit, and a BED needs Gy; if it is in Gy, say so with \"voxgray convert `unit` Gy\"",
        name));
  }
  if (dose.map.unit != "Gy")
    throw InputError(fmt::format("{} is in {:?}; expected an absorbed dose in Gy", name, dose.map.unit));
  if (dose.origin.of_nuclides) {
    throw InputError(
        fmt::format("{} is a run of nuclides, whose BED needs their kinetics and the masses; add "
                    "the key radiobiology to its input and `resume` it, which repeats no history",
                    name));
  }
  if (dose.origin.sum.type == "MIXTURE") {
    throw InputError(
        fmt::format("{} is a run of several sources, whose BED needs the fractions of each; add the key "
                    "radiobiology to its input and `resume` it, which repeats no history",
                    name));
  }
  if (dose.origin.sum.type == "RECORD") {
    throw InputError(fmt::format(
        "{} is the dose of a treatment record, and does not tell how many sessions it holds; expected the "
        "dose of a plan or of one of its fractions",
        name));
  }
  if (dose.origin.sum.fraction_groups.size() > 1) {
    throw InputError(fmt::format(
        "{} sums fraction groups whose fractions differ; take the BED of each apart, and add those", name));
  }
}

Delivery delivery_of(const Radiobiology& asked, const DoseOrigin& origin) {
  const auto has_times = [](const TissueResponse& tissue) {
    return tissue.half_life || tissue.repair_half_time;
  };
  const bool is_protracted = asked.cycles || has_times(asked.all_tissue) ||
                             std::ranges::any_of(asked.structures, has_times, &StructureResponse::response);
  const bool is_run_of_plan = origin.fractions > 0;
  if (is_protracted && !is_run_of_plan) return Delivery::kOneCycle;
  // These are the terms of DoseSummationType (DICOM PS3.3, C.8.8.3) for a single fraction.
  const bool is_one_fraction = origin.sum.type.ends_with("_SESSION") || origin.sum.type == "CONTROL_POINT";
  return is_one_fraction ? Delivery::kOneFraction : Delivery::kCourse;
}

/// Only a run's record tells its plan's number of fractions.
int fractions_of(const Radiobiology& asked, const DoseOrigin& origin, Delivery delivery) {
  const bool planned = origin.fractions >= 1 && origin.fractions <= Radiobiology::kMaxSessions;
  if (!asked.fractions) {
    if (planned) return static_cast<int>(origin.fractions);
    Quote{asked.where + ".fractions"}.fail(delivery == Delivery::kOneFraction
                                               ? "the number of fractions, each of which gives this dose"
                                               : "the number of equal fractions into which the dose is "
                                                 "divided; or for a nuclide, a half_life_s");
  }
  if (planned && delivery == Delivery::kCourse && std::cmp_not_equal(*asked.fractions, origin.fractions)) {
    Quote{asked.where + ".fractions", fmt::to_string(*asked.fractions)}.fail(
        fmt::format("{}, the fractions that the dose is of", origin.fractions));
  }
  return *asked.fractions;
}

EffectModel model_of_dose(const Radiobiology& asked, const DoseOrigin& origin,
                          std::span<const Structure> structures) {
  const ListedResponses responses = responses_by_structure(asked, structures);
  EffectModel model = model_of_tissues(asked, responses, delivery_of(asked, origin));
  if (model.delivery != Delivery::kOneCycle) {
    model.sessions = fractions_of(asked, origin, model.delivery);
    return model;
  }
  if (!asked.all_tissue.half_life)
    Quote{asked.where + ".half_life_s"}.fail("the effective half-life, which a nuclide's BED needs");
  model.sessions = asked.cycles.value_or(1);
  model.dose_rate = curve_of_half_life(*asked.all_tissue.half_life);
  add_half_lives(responses, model);
  return model;
}

std::vector<std::string> bed_warnings(const DoseOrigin& origin, std::vector<std::string> warnings) {
  for (const std::string& warning : origin.warnings) warnings.push_back("the dose's run: " + warning);
  const bool is_of_beams = origin.sum.type.starts_with("BEAM") || origin.sum.type == "CONTROL_POINT";
  if (is_of_beams && !origin.whole_plan) {
    warnings.push_back(
        fmt::format("the dose is that of {}, and its BED is as if nothing else were delivered; the "
                    "BEDs of the beams of one fraction do not add up",
                    sum_text(origin)));
  }
  if (origin.sum.type == "MULTI_PLAN") {
    warnings.emplace_back(
        "the dose is that of several plans, and its BED is as if each fraction delivered them "
        "all; if they follow each other, take the BED of each apart, and add those");
  }
  return warnings;
}

DoseReferences references_of_input(const DoseInput& input) {
  const auto* file = std::get_if<std::filesystem::path>(&input);
  return completed(
      (file != nullptr ? read_dose_volume(*file) : volume_of(std::get<DoseArrays>(input))).references);
}

/// A folder must not end up with the volumes of two sets of constants.
void refuse_other_results(const std::filesystem::path& folder, std::string_view format) {
  std::error_code reported_on_writing;
  if (std::filesystem::exists(folder / kRunRecordName, reported_on_writing))
    throw InputError(fmt::format("{} holds the result of a run; choose another folder", folder.string()));
  for (const std::string_view other : kBedFormats) {
    const std::filesystem::path earlier = folder / fmt::format("bed.{}", other);
    if (other == format || !std::filesystem::exists(earlier, reported_on_writing)) continue;
    throw InputError(fmt::format(
        "{} would stay beside the new volumes; choose another folder, or its `format`", earlier.string()));
  }
}

void publish_bed(const DoseInput& input, const BedOptions& options, const std::string& format,
                 BedResult& result, const Callbacks<BedResult>& callbacks) {
  const std::filesystem::path& folder = options.output.value();
  refuse_other_results(folder, format);
  const std::vector<EffectVolume> volumes = effect_volumes(result.effects, "Gy");
  for (const EffectVolume& volume : volumes) result.files.push_back(volume.stem + '.' + format);
  // An earlier table must not stay beside the new volumes.
  std::error_code reported_on_writing;
  const bool has_table = !result.effects.structures.empty() ||
                         std::filesystem::exists(folder / kEffectTableName, reported_on_writing);
  if (has_table) result.files.emplace_back(kEffectTableName);
  const DoseReferences references = format == "dcm" ? references_of_input(input) : DoseReferences{};

  const OutputFolder claimed(folder, options.overwrite, run_volume_bytes(format, result.grid.voxel_count()),
                             result.files);
  claimed.publish([&](const std::filesystem::path& staging) {
    for (std::size_t i = 0; i < volumes.size(); ++i) {
      const std::filesystem::path path = staging / result.files[i];
      if (format == "dcm") {
        write_rtdose(path, result.grid, volumes[i].values, volumes[i].unit, references, kDefaultDicomBits);
      } else {
        write_image(path, result.grid, volumes[i].values, volumes[i].unit);
      }
    }
    if (has_table) write_text(staging / kEffectTableName, effects_csv(result.effects, "Gy"));
    callbacks.show(result);
  });
}

}  // namespace

BedResult bed(const DoseInput& input, const BedOptions& options, const Callbacks<BedResult>& callbacks) {
  const Phase phase("Working out the BED");
  const InputScope inputs;
  require_for({"output", options.output.has_value()}, {{"format", options.format.has_value()}});
  if (options.format) choose("format", *options.format, kBedFormats);
  const Radiobiology asked = load_radiobiology(options.radiobiology);
  const SourcedDose sourced = load_dose(input);
  check_dose_has_a_bed(sourced);
  const auto& [dose, origin] = sourced;

  const Grid grid = dose.even_grid();
  StructuredDose placed;
  if (!options.structures.empty() || !options.masks.empty())
    placed = place_structures(dose, options.structures, dose.frame_of_reference_uid, origin.patient,
                              options.masks, structure_changes_of_run(origin));
  if (placed.resampled) throw InputError(fmt::format("{} has uneven bins; expected even voxels", dose.name));
  const EffectModel model = model_of_dose(asked, origin, placed.structures);
  callbacks.warn_of(bed_warnings(origin, std::move(placed.warnings)));

  std::vector<float> uncertainty = dose.sigma;
  for (std::size_t i = 0; i < uncertainty.size(); ++i)
    uncertainty[i] = dose.dose[i] > 0 ? uncertainty[i] / dose.dose[i] : 0;
  BedResult result{grid, effects_of(model, {grid, placed.structures, dose.dose, uncertainty}, placed.dvh)};
  if (options.output) {
    const bool is_dicom = !origin.patient.study_uid.empty();
    publish_bed(input, options, options.format.value_or(is_dicom ? "dcm" : "nrrd"), result, callbacks);
  } else {
    callbacks.show(result);
  }
  return result;
}

}  // namespace voxgray::commands
