#include "engine/sources/sealed_tables.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/parallel.hpp"
#include "engine/sources/emissions.hpp"
#include "geometry/tissue_shares.hpp"

namespace voxgray {
namespace {

bool visits(const Sealed& sealed) {
  return sealed.afterloaded || sealed.in_water;
}

}  // namespace

SealedScene::SealedScene(std::span<const Source> sources, const Grid& grid)
    : scene(grid.min_corner()), materials{builtin_material("water")} {
  // Applicators come first, so that a seed replaces what it lies in.
  for (const Source& source : sources) {
    const auto* sealed = std::get_if<Sealed>(&source.shape);
    if (sealed == nullptr || sealed->in_water) continue;
    for (const auto& [assembly, pose] : sealed->applicators) scene.add_body(form_of(assembly), pose, true);
  }
  for (const Source& source : sources) {
    first_bodies.push_back(SceneView::kNoBody);
    const auto* sealed = std::get_if<Sealed>(&source.shape);
    if (sealed == nullptr) continue;
    const std::size_t form = form_of(sealed->capsule->assembly);
    for (const Dwell& dwell : sealed->dwells)
      first_bodies.back() = std::min(first_bodies.back(), scene.add_body(form, dwell.pose, !visits(*sealed)));
  }
  scene.list_neighbours();
}

std::size_t SealedScene::form_of(const Assembly& assembly) {
  const auto known = std::ranges::find_if(forms_, [&](const Assembly* form) { return *form == assembly; });
  if (known != forms_.end()) return static_cast<std::size_t>(known - forms_.begin());
  std::vector<Fill> fills;
  for (const Material& material : assembly.materials) {
    const auto listed = std::ranges::find(materials, material.constituents, &Material::constituents);
    fills.push_back({static_cast<int>(listed - materials.begin()), material.density});
    if (listed == materials.end()) materials.push_back(material);
  }
  forms_.push_back(&assembly);
  return scene.add_form(assembly.solids, fills);
}

SealedTables::SealedTables(const Problem& problem, double photon_cutoff)
    : bodies_(problem.sources, problem.phantom->grid),
      photons_(bodies_.materials, photon_cutoff, max_particle_energy(problem.sources)) {
  const Grid& grid = problem.phantom->grid;
  constants_.low = {HUGE_VALF, HUGE_VALF, HUGE_VALF};
  constants_.high = -1.0f * constants_.low;
  std::vector<std::pair<const Capsule*, CapsuleView>> capsules;
  for (const Source& source : problem.sources) {
    const std::uint32_t first_body = bodies_.first_bodies[sources_.size()];
    SealedSourceView& view = sources_.emplace_back();
    const auto* sealed = std::get_if<Sealed>(&source.shape);
    if (sealed == nullptr) continue;
    auto known =
        std::ranges::find_if(capsules, [&](const auto& each) { return *each.first == *sealed->capsule; });
    if (known == capsules.end())
      known = capsules.emplace(known, sealed->capsule.get(), add_capsule(*sealed->capsule));
    view = {{static_cast<std::uint32_t>(dwells_.size()), static_cast<std::uint32_t>(sealed->dwells.size())},
            known->second,
            visits(*sealed)};
    add_dwells(*sealed, first_body);
    constants_.in_water = sealed->in_water;
  }
  const double densest = std::ranges::max(problem.phantom->fills, {}, &Fill::density).density;
  constants_.densest = std::max(static_cast<float>(densest * kCmPerMm) / SealedView::kWaterMassPerMm, 1.0f);
  add_tissue_factors(grid);
}

CapsuleView SealedTables::add_capsule(const Capsule& capsule) {
  const std::vector<SourceBin> lines = bins_of(capsule.photons);
  const std::vector<ActiveRing> rings = active_rings(capsule.assembly.solids);
  const CapsuleView view{
      {static_cast<std::uint32_t>(lines_.size()), static_cast<std::uint32_t>(lines.size())},
      {static_cast<std::uint32_t>(rings_.size()), static_cast<std::uint32_t>(rings.size())},
      static_cast<float>(emission_total(capsule.photons, ParticleKind::kPhoton).yield)};
  lines_.insert(lines_.end(), lines.begin(), lines.end());
  rings_.insert(rings_.end(), rings.begin(), rings.end());
  return view;
}

void SealedTables::add_dwells(const Sealed& sealed, std::uint32_t first_body) {
  std::vector<double> shares;
  for (const Dwell& dwell : sealed.dwells) shares.push_back(dwell.share);
  const BodyView* const bodies = bodies_.scene.view().bodies;
  std::uint32_t body = first_body;
  for (const AliasColumn& column : make_alias_table(shares)) {
    for (int i = 0; i < 3; ++i) {
      constants_.low[i] = std::min(constants_.low[i], bodies[body].origin[i]);
      constants_.high[i] = std::max(constants_.high[i], bodies[body].origin[i]);
    }
    dwells_.push_back({body++, column});
  }
}

void SealedTables::add_tissue_factors(const Grid& grid) {
  std::vector<std::uint32_t> visitors{SceneView::kNoBody};
  for (const SealedSourceView& source : sources_) {
    for (std::uint32_t i = 0; i < source.dwells.count && source.visits; ++i)
      visitors.push_back(dwells_[source.dwells.first + i].body);
  }
  std::vector<std::vector<TissueShare>> shares(visitors.size());
  for_each_in_parallel(visitors.size(),
                       [&](std::size_t i) { shares[i] = tissue_shares(bodies_.scene, grid, visitors[i]); });

  std::size_t count = 0;
  for (const std::vector<TissueShare>& list : shares) count += list.size();
  factors_.resize(std::bit_ceil(2 * count + 2));  // half empty, so that a search soon ends
  TissueFactors& table = constants_.tissue;
  table.shift = 32 - std::countr_zero(factors_.size());
  const BorderedGrid bordered = BorderedGrid::around(grid);
  marks_.resize(bordered.voxel_count / 32 + 1);
  for (std::size_t i = 0; i < visitors.size(); ++i) {
    for (const auto& [index, share] : shares[i]) {
      const std::uint32_t voxel = bordered.voxel_at(vector_cast<float>(grid.cell(index)));
      marks_[voxel / 32] |= 1U << (voxel % 32);
      std::uint32_t place = table.first_place(voxel, visitors[i]);
      while (factors_[place].voxel != 0) place = table.next_place(place);
      factors_[place] = {voxel, visitors[i], share > 0 ? 1 / share : 0};
    }
  }
}

SourceTraits sealed_traits(const Sealed& sealed) {
  const std::vector<Emission>& photons = sealed.capsule->photons;
  return {.emissions = photons,
          .history_energy = emission_total(photons, ParticleKind::kPhoton).yield * most_carried(photons),
          .sealed = true};
}

}  // namespace voxgray
