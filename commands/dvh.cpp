#include "commands/dvh.hpp"

#include <fmt/format.h>

#include <utility>

#include "analysis/dvh_noise.hpp"
#include "core/errors.hpp"
#include "core/phases.hpp"
#include "formats/files/input_files.hpp"
#include "geometry/matter.hpp"
#include "results/dose/structured_dose.hpp"
#include "results/folder/output_folder.hpp"
#include "results/run/dvh_tables.hpp"

namespace voxgray::commands {
namespace {

namespace fs = std::filesystem;

/// The dose of an organ from a nuclide is its energy over its mass, which only the run's phantom can give.
std::optional<Phantom> add_masses(const DoseOrigin& origin, const DoseMap& dose, StructuredDose& result) {
  if (!origin.of_nuclides) return std::nullopt;
  std::optional<Phantom> phantom = phantom_of_run(origin);
  if (!phantom || phantom->grid.size != result.grid.size) {
    result.warnings.push_back(
        fmt::format("the files that {} names have moved or changed, so there are no masses, and no energy "
                    "over mass; the mean by volume is not the absorbed dose of an organ with gas in it",
                    origin.record.string()));
    return std::nullopt;
  }
  result.dvh.of_nuclides = true;
  for (std::size_t i = 0; i < result.structures.size(); ++i) {
    const Structure& structure = result.structures[i];
    StructureDose& row = result.dvh.structures[i];
    row.mass = mass_of(structure, *phantom);
    row.mean_by_mass = mean_by_mass(structure, *phantom, dose.dose);
  }
  return phantom;
}

OutputFolder claim_folder(const fs::path& path, bool overwrite) {
  std::error_code reported_on_writing;
  if (fs::exists(path / kRunRecordName, reported_on_writing))
    throw InputError(fmt::format("{} holds the result of a run; choose another folder", path.string()));
  return {path, overwrite, 0, {kDvhFileNames.begin(), kDvhFileNames.end()}};
}

}  // namespace

DvhTables dvh(const DoseInput& input, const DvhOptions& options, const Callbacks<DvhTables>& callbacks) {
  const Phase phase("Working out the DVHs");
  const InputScope inputs;
  if (options.structures.empty() && options.masks.empty())
    throw InputError("`structures` is empty; expected at least one file");
  const auto [dose, origin] = load_dose(input);
  StructuredDose placed = place_structures(dose, options.structures, dose.frame_of_reference_uid,
                                           origin.patient, options.masks, structure_changes_of_run(origin));
  for (const std::string& warning : origin.warnings) placed.warnings.push_back("the dose's run: " + warning);
  const std::optional<Phantom> phantom = add_masses(origin, dose, placed);
  if (!origin.is_exact())
    mark_noise(placed.structures, placed.grid, dose, phantom ? &*phantom : nullptr, placed.dvh);
  if (auto warning = noise_warning(placed.dvh)) placed.warnings.push_back(std::move(*warning));
  callbacks.warn_of(placed.warnings);

  DvhTables tables{std::move(placed.dvh), dose.unit, sum_text(origin)};
  if (!options.output) {
    callbacks.show(tables);
    return tables;
  }
  claim_folder(*options.output, options.overwrite).publish([&](const fs::path& staging) {
    write_dvh_files(staging, tables.dvh, tables.unit);
    callbacks.show(tables);
  });
  return tables;
}

}  // namespace voxgray::commands
