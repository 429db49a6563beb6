#include "engine/readout.hpp"

#include <algorithm>
#include <utility>

#include "core/assert.hpp"
#include "core/large_arrays.hpp"
#include "core/parallel.hpp"
#include "core/phases.hpp"
#include "engine/fingerprint.hpp"
#include "engine/model/tally_layout.hpp"
#include "engine/sources/traits.hpp"

namespace voxgray {
namespace {

/// Turns sums of a tally into MeV per history.
double mev_per_history(const RunState& state) {
  return 1 / (static_cast<double>(state.units_per_mev) * static_cast<double>(state.tally.histories));
}

/// The dose of the passes that the layout reads.
ScoredDose read_dose(const Phantom& phantom, std::size_t structures, const TallyLayout& layout,
                     const RunState& state, BlankVolumes blank) {
  const DoseTally& tally = state.tally;
  const double to_mev_per_history = mev_per_history(state);
  if (blank.dose.size() != phantom.voxels.size()) blank = blank_volumes(phantom.voxels.size());
  ScoredDose scored{std::move(blank.dose), std::move(blank.uncertainty), {}};
  for_each_in_parallel(static_cast<std::size_t>(phantom.grid.size.z), [&](std::size_t z) {
    layout.for_each_in_slice(tally, z, [&](std::size_t index, const VoxelSums& sums) {
      const double joules = sums.sum.value() * to_mev_per_history * kJoulePerMeV;
      scored.dose[index] = static_cast<float>(joules / phantom.mass(index));
      scored.uncertainty[index] = static_cast<float>(relative_uncertainty(sums, tally.histories));
    });
  });
  for (std::size_t structure = 0; structure < structures; ++structure) {
    scored.structure_uncertainties.push_back(
        relative_uncertainty(layout.structure_sums(tally, structure), tally.histories));
  }
  return scored;
}

/// In proportion to a structure's mean dose over its volume.
double dose_times_volume(const Structure& structure, std::span<const float> dose) {
  double sum = 0;
  for (std::size_t i = 0; i < structure.voxels.size(); ++i)
    sum += static_cast<double>(structure.fractions[i]) * static_cast<double>(dose[structure.voxels[i]]);
  return sum;
}

PartResult alpha_part(const Phantom& phantom, const TallyBasis& basis) {
  VOXGRAY_ASSERT(basis.alpha_dose.size() == phantom.voxels.size());
  PartResult alphas;
  alphas.dose.assign(basis.alpha_dose.begin(), basis.alpha_dose.end());
  alphas.uncertainty = large_vector<float>(alphas.dose.size());
  alphas.structure_uncertainties.resize(basis.structures.size());
  for (std::size_t i = 0; i < alphas.dose.size(); ++i) {
    if (alphas.dose[i] > 0)
      alphas.deposited += static_cast<double>(alphas.dose[i]) * phantom.mass(i) / kJoulePerMeV;
  }
  return alphas;
}

/// Adds the alphas to a result of transport. The absolute uncertainties stay, so the relative ones fall.
void add_alphas(PartResult alphas, const TallyBasis& basis, RunResult& result) {
  const std::vector<float>& alpha_dose = alphas.dose;
  for_each_in_parallel(basis.structures.size(), [&](std::size_t i) {
    const double transported = dose_times_volume(basis.structures[i], result.dose);
    const double exact = dose_times_volume(basis.structures[i], alpha_dose);
    if (exact > 0) result.structure_uncertainties[i] *= transported / (transported + exact);
  });
  for_each_stretch_in_parallel(alpha_dose.size(), [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      if (alpha_dose[i] == 0) continue;
      const float whole = result.dose[i] + alpha_dose[i];
      result.uncertainty[i] *= result.dose[i] / whole;
      result.dose[i] = whole;
    }
  });
  // What is born in gas, or outside the phantom, is in no voxel's dose.
  result.energy.emitted += basis.alpha_energy;
  result.energy.deposited += alphas.deposited;
  result.energy.escaped += std::max(basis.alpha_energy - alphas.deposited, 0.0);
  result.parts.insert(result.parts.begin(), std::move(alphas));
}

std::vector<PartResult> transported_parts(const Phantom& phantom, const TallyBasis& basis,
                                          const TallyLayout& layout, const RunState& state) {
  std::vector<PartResult> parts;
  for (std::size_t pass = 0; pass < kTransportedParts.size(); ++pass) {
    const TallyLayout own = layout.of_pass(pass);
    parts.push_back({read_dose(phantom, basis.structures.size(), own, state, {}), kTransportedParts.at(pass),
                     own.absorbed(state.tally).value() * mev_per_history(state)});
  }
  return parts;
}

}  // namespace

TallyBasis tally_basis(const Problem& problem, const TransportSettings& settings) {
  return {.structures = *problem.structures,
          .dose_quantity = problem.dose_quantity,
          .settings = settings,
          .history_energy = max_history_energy(problem.sources),
          .alpha_dose = problem.alpha_dose ? std::span(*problem.alpha_dose) : std::span<const float>(),
          .alpha_energy = mean_alpha_energy(problem.sources),
          .has_parts = problem.has_parts()};
}

BlankVolumes blank_volumes(std::size_t voxels) {
  return {large_vector<float>(voxels), large_vector<float>(voxels)};
}

RunResult read_out(const Phantom& phantom, const TallyBasis& basis, const RunState& state,
                   BlankVolumes blank) {
  const Phase phase("Working out the dose");
  const DoseTally& tally = state.tally;
  const TallyLayout layout(phantom.grid, basis.structures.size(), basis.dose_quantity,
                           basis.settings.sealed_kerma, basis.has_parts);
  layout.check_saved(tally);
  const double to_mev_per_history = mev_per_history(state);

  RunResult result;
  static_cast<ScoredDose&>(result) =
      read_dose(phantom, basis.structures.size(), layout, state, std::move(blank));
  result.settings = basis.settings;
  result.transport_seconds = state.seconds;
  result.energy = {tally.emitted.value() * to_mev_per_history,
                   layout.absorbed(tally).value() * to_mev_per_history,
                   tally.escaped.value() * to_mev_per_history};
  // An earlier release's tally is given as it is, with the bias that its variance reduction had.
  if (basis.settings.analogue() || state.transport == fingerprint(basis.settings)) {
    const double unit = 1 / static_cast<double>(state.units_per_mev);
    check_balance(result.energy, basis.settings, {tally.histories, basis.history_energy, unit});
  }
  if (basis.has_parts) result.parts = transported_parts(phantom, basis, layout, state);
  if (!basis.alpha_dose.empty()) add_alphas(alpha_part(phantom, basis), basis, result);
  return result;
}

}  // namespace voxgray
