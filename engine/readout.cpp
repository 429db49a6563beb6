#include "engine/readout.hpp"

#include <utility>

#include "core/large_arrays.hpp"
#include "core/parallel.hpp"
#include "core/phases.hpp"
#include "engine/fingerprint.hpp"
#include "engine/model/tally_layout.hpp"
#include "engine/sources/traits.hpp"

namespace voxgray {

TallyBasis tally_basis(const Problem& problem, const TransportSettings& settings) {
  return {problem.structures->size(), problem.dose_quantity, settings, max_history_energy(problem.sources)};
}

BlankVolumes blank_volumes(std::size_t voxels) {
  return {large_vector<float>(voxels), large_vector<float>(voxels)};
}

RunResult read_out(const Phantom& phantom, const TallyBasis& basis, const RunState& state,
                   BlankVolumes blank) {
  const Phase phase("Working out the dose");
  const DoseTally& tally = state.tally;
  const TallyLayout layout(phantom.grid, basis.structures, basis.dose_quantity);
  layout.check_saved(tally);
  const auto units_per_mev = static_cast<double>(state.units_per_mev);
  const double to_mev_per_history = 1 / (units_per_mev * static_cast<double>(tally.histories));

  RunResult result;
  result.settings = basis.settings;
  result.transport_seconds = state.seconds;
  if (blank.dose.size() != phantom.voxels.size()) blank = blank_volumes(phantom.voxels.size());
  result.dose = std::move(blank.dose);
  result.uncertainty = std::move(blank.uncertainty);
  for_each_in_parallel(static_cast<std::size_t>(phantom.grid.size.z), [&](std::size_t z) {
    layout.for_each_in_slice(tally, z, [&](std::size_t index, const VoxelSums& sums) {
      const double joules = sums.sum.value() * to_mev_per_history * kJoulePerMeV;
      result.dose[index] = static_cast<float>(joules / phantom.mass(index));
      result.uncertainty[index] = static_cast<float>(relative_uncertainty(sums, tally.histories));
    });
  });
  for (std::size_t structure = 0; structure < basis.structures; ++structure) {
    result.structure_uncertainties.push_back(
        relative_uncertainty(layout.structure_sums(tally, structure), tally.histories));
  }
  result.energy = {tally.emitted.value() * to_mev_per_history,
                   layout.absorbed(tally).value() * to_mev_per_history,
                   tally.escaped.value() * to_mev_per_history};
  // An earlier release's tally is given as it is, with the bias that its variance reduction had.
  if (basis.settings.analogue() || state.transport == fingerprint(basis.settings))
    check_balance(result.energy, basis.settings, {tally.histories, basis.history_energy, 1 / units_per_mev});
  return result;
}

}  // namespace voxgray
